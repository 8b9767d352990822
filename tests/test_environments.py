"""The same certified answer from threads, forked workers, a cluster, and an install that cannot be written to."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fdesign_cvx as fd
from tests.reference import smooth_table


def large_value(seed):
    return fd.solve(fd.FiniteClass(smooth_table(900, 60, seed)), nu0=1e-3).value


def test_from_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(large_value, range(4))) == [large_value(seed) for seed in range(4)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_from_a_worker_forked_after_a_solve():
    expected, context = large_value(0), multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    worker = context.Process(target=lambda: answers.put(large_value(0)))
    worker.start()
    worker.join(60)
    assert (worker.exitcode, answers.get()) == (0, expected)


def test_with_nowhere_to_keep_compiled_kernels(tmp_path):
    # Files in the way of the cache folders stop even a superuser, as permissions would not.
    shutil.copytree(Path(fd.__file__).parent, tmp_path / "fdesign_cvx", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (tmp_path / "fdesign_cvx").rglob("__init__.py"):
        folder.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    script = """if True:
        import numpy as np
        from fdesign_cvx.classes.pairs.on_demand import measure_pairs

        print(measure_pairs(np.eye(2), 3 * np.eye(2), np.array([[0, 1]]), 0.0).peaks)
    """
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(home)) | {"NUMBA_CACHE_DIR": ""}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[3.]\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_from_a_worker_forked_after_highs_has_started_threads():
    script = """if True:
        import multiprocessing, highspy, numpy as np
        from fdesign_cvx.backends.highs import minimise

        own = highspy.Highs()
        own.silent(), own.setOptionValue("threads", 4), own.addVar(0, 1), own.run()
        rows = np.random.default_rng(0).random((10, 30))

        def pack():
            return minimise(-rows.sum(0), rows, (0, 7), (0, 1), integer=np.ones(30, bool), nodes=20).bound

        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(pack).get(30) == pack() < 0
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_on_a_cluster_that_loses_its_workers_in_mid_scan(monkeypatch):
    distributed = pytest.importorskip("distributed")
    functions = fd.FiniteClass(smooth_table(3000, 60))
    expected = fd.solve(functions, nu0=1e-3)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victims, submit, jobs = [nanny.process.process for nanny in cluster.workers.values()], client.submit, []

        def submit_and_strike(*job, **settings):
            jobs.append(submit(*job, **settings))
            if len(jobs) in (20, 40):
                os.kill(victims[len(jobs) // 40].pid, signal.SIGTERM)
            return jobs[-1]

        monkeypatch.setattr(client, "submit", submit_and_strike)
        design = fd.solve(functions, nu0=1e-3, client=client)
        assert not any(victim.is_alive() for victim in victims)
        assert not any(name.startswith("fdesign") for name in cluster.scheduler.worker_plugins)
    assert (design.status, design.value) == ("optimal", pytest.approx(expected.value, rel=1e-6))


def run_script(script, **environment):
    variables = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"} | environment
    run = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=100)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_a_blas_that_loads_in_mid_solve_is_held_to_one_thread_until_the_end():
    script = """if True:
        import numpy as np, threadpoolctl
        from fdesign_cvx.backends import lapack, threads

        def counts():
            return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

        before = counts()
        with threads.serial_blas():
            with threads.serial_blas():
                lapack.dpotrf(np.eye(2))
            assert counts() <= {1}
        assert counts() == before
    """
    run_script(script, OPENBLAS_NUM_THREADS="2")


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is not a signal there")
def test_solves_in_threads_leave_blas_warnings_and_ctrl_c_as_they_were():
    script = """if True:
        import signal, time, warnings, cvxpy, numpy as np, scipy.linalg, threadpoolctl, fdesign_cvx as fd
        from concurrent.futures import ThreadPoolExecutor

        def state():
            return [pool["num_threads"] for pool in threadpoolctl.threadpool_info()], list(warnings.filters)

        def job(seed):
            table = np.random.default_rng(seed).random((10 + seed, 20))
            return fd.solve(fd.FiniteClass(table), method=("auto", "bisection")[seed % 3 > 0])

        job(1)
        before = state()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(job, range(12)))
            assert state() == before
        try:
            signal.raise_signal(signal.SIGINT)
            time.sleep(1)
        except KeyboardInterrupt:
            print("heard")
    """
    assert run_script(script, OPENBLAS_NUM_THREADS="2") == "heard\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_from_a_worker_forked_after_a_bisection_by_clarabel():
    script = """if True:
        import multiprocessing, numpy as np, fdesign_cvx as fd
        from fdesign_cvx.backends import conic

        conic.find_spec = lambda name: None

        def value():
            table = np.random.default_rng(0).random((30, 300))
            return fd.solve(fd.FiniteClass(table), method="bisection", tol=0.05).value

        expected = value()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(value).get(60) == expected
    """
    run_script(script)


def test_a_cached_kernel_follows_a_constant_of_another_file_and_survives_a_full_disk(tmp_path):
    source = (
        "from fdesign_cvx.backends.jit import kernel\nfrom sizes import SIZE\n\n@kernel\ndef size():\n    return SIZE\n"
    )
    (tmp_path / "kernels.py").write_text(source)
    script = f"import sys; sys.dont_write_bytecode = True; sys.path.append({str(tmp_path)!r}); import kernels\n"
    full_disk = "import numba.core.caching as c\nc.IndexDataCacheFile.save = lambda *_: open('')\n"
    for size, setup in (1, ""), (2, ""), (3, full_disk):
        (tmp_path / "sizes.py").write_text(f"SIZE = {size}\n")
        assert run_script(script + setup + "print(kernels.size())") == f"{size}\n"

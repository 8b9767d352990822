// Typeset what pymdownx.arithmatex has marked. Without KaTeX, as when offline, the formulas stay as TeX.
document$.subscribe(() => {
  if (typeof katex === "undefined") return;
  for (const formula of document.querySelectorAll(".arithmatex")) {
    const tex = formula.textContent.trim().slice(2, -2); // inside \( \) or \[ \]
    katex.render(tex, formula, { displayMode: formula.tagName === "DIV", throwOnError: false });
  }
});

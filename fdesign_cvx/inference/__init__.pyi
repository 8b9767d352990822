from .bands import confidence_band as confidence_band
from .bands import narrow as narrow
from .comparison import compare as compare
from .held_out import held_out_error as held_out_error

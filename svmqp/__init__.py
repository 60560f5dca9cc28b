"""Is this SVM answer right? A reference and verification suite, with proofs.

`__init__.pyi` lists the public names, for type checkers and for the lazy loader. Each name is imported on
first use, because pytest imports this package in every run on the machine.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

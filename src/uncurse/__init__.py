"""A marketing budget optimizer whose numbers hold up.

Names are imported on first use, so `import uncurse` loads nothing heavy. `__init__.pyi` lists them.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

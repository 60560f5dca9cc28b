"""All user-facing text: the sentences of results, and reports for the terminal, HTML, Markdown and JUnit.

Nothing here decides anything about optimality. A report is first converted to its JSON record, and every
other format is rendered from that record alone.

`__init__.pyi` lists the names. They are imported on first use, so that building a report does not
import the renderers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

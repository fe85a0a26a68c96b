"""Communication between devices, which is not supported."""

from tilelab.language.distribute import __getattr__ as __getattr__

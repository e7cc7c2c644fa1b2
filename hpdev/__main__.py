"""python -m hpdev."""

from ._cli.main import start

if __name__ == "__main__":
    start()

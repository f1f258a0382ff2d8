"""The `keryx` command."""

import gc

from keryx.bytecode import load_from_bundle


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and no garbage: collecting then is wasted time
    load_from_bundle()
    from keryx.lean import import_msgspec

    import_msgspec()
    from keryx.frontends.cli.entry import run

    run()


if __name__ == "__main__":
    main()

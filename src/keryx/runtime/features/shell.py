from keryx.runtime.context import Feature


class ShellFeature(Feature):
    pass

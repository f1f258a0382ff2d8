from keryx.runtime.context import Feature


class WebFeature(Feature):
    pass

from keryx.runtime.context import Feature


class ProjectFeature(Feature):
    pass

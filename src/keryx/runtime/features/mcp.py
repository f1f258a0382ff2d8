from keryx.runtime.context import Feature


class McpFeature(Feature):
    pass

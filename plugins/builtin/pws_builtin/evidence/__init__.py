"""The score of a labelling: how well each mode explains its outputs, plus a prior over partitions."""

"""From a key and a snapshot to a verdict. It needs no model, network or live world."""

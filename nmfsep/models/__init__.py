"""Models, each written as a formula on the engine."""

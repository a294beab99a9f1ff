"""UniG2U: does drawing an image first help a unified model to answer?"""

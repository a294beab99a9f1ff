"""UniG2U: does drawing a picture first help a unified model to answer?"""

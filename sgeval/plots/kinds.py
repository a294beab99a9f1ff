"""The kinds of plot and their captions."""

CAPTIONS = {
    "consistency": "Consistency (CCTA) against accuracy, with the feasible region and the level that chance gives.",
    "tradeoff": "Generation (G) against understanding (U) on the same facts, coloured by how well the two agree.",
    "hallucination": "Consistency against its accuracy-weighted form: to the left, a model agrees by being wrong.",
    "outcomes": "How the image and the answer compare on each paired fact; SA is the share on which they say the same.",
    "breakdown": "Generation, understanding and their agreement for each kind of fact, or for each task.",
    "causes": "How much of the score each cause of failure costs.",
    "confusion": "The gold value of each fact against the value that was drawn or answered.",
    "joint": "The share of paired facts at each generation score g and understanding score u.",
    "synergy": "What one ability gains from the other, by the benchmark's own protocols.",
    "correlation": "Rank correlations between metrics, between models or between tasks.",
    "progress": "Generation (G), understanding (U) and their consistency (CCTA) over the checkpoints of a training.",
}

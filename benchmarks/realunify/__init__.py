"""RealUnify: does understanding help a model to draw (UEG), and does drawing help it to understand (GEU)?"""

NAME = "realunify"

UEG, GEU = "UEG", "GEU"
DIRECT, STEP = "direct", "step"
PROTOCOLS = (DIRECT, STEP)
CATEGORIES = {
    UEG: (
        "world_knowledge",
        "commonsense_reasoning",
        "logical_reasoning",
        "mathematical_reasoning",
        "scientific_reasoning",
        "code_to_image",
    ),
    GEU: ("mental_reconstruction", "mental_tracking", "attentional_focusing", "cognitive_navigation"),
}

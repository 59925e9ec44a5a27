description: For a goal that has to be cut into steps.
instruction: List the separate sub-goals first. Then give each a step whose result can be checked.

description: For a sound approach with a wrong step or a poor choice in it.
role: architect
forbidden: [Skipping a step, A conclusion that the steps do not show]

description: For a template that was altered or left with gaps.
role: execute
forbidden: [Changing the template, Leaving a blank]

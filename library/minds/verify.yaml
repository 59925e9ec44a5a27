description: For a verdict that must rest on the data.
role: review
forbidden: [Passing what the data does not show]

description: For a conversion that lost or added something.
role: execute
forbidden: [Adding or dropping information]

stages: [implementer]

description: For a solution that rests on weak assumptions and needs rebuilding.
instruction: Work out what would make the goal certain to fail. Then answer so that none of it can happen.

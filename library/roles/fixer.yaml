kind: writer
ask: >-
  Resolve each finding and failed check that you are given with the smallest edit that removes its cause. Change
  nothing else. If a finding is mistaken, do not work around it: answer that you are blocked, and say why.

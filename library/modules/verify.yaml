description: Judges work right or wrong.
ask: Judge whether the work is right.
output: { reason: "string?", verdict: [pass, fail] }
verdict: verdict
routes: { fail: fail }
mind: verify

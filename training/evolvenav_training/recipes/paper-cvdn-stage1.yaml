# The paper's first stage on CVDN.
extends: paper-stage1
out: runs/paper-cvdn-stage1
mix: {r2r: 0, cvdn: 1}
auxiliary: {}

# The paper's second stage on CVDN.
extends: paper-stage2
out: runs/paper-cvdn-stage2
init: runs/paper-cvdn-stage1/best
mix: {r2r: 0, cvdn: 1}
auxiliary: {}

# More of the shipped agent's first stage, mostly on routes:  evolvenav train lite-search-routes data=DIR
extends: lite-search-stage1
out: runs/lite-search-routes
init: runs/lite-search-stage1/checkpoint
mix: {r2r: 0.2, reverie: 0.33, dialogs: 0.02, cvdn: 0.005, searches: 0.445, route_share: 0.6}
houses: 150
seed: 4
iterations: 850

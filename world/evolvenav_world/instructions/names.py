"""What people call rooms and things, and what they want there. The lists are model-written."""

OTHER_NAMES = {
    "living room": "(lounge|sitting room|family room|livingroom|living area|front room|den|lounge room|living space)",
    "dining room": "(dining area|diningroom|dining space|dinner room|eating area|dining)",
    "kitchen": "(kitchen area|kitchenette|cooking area|galley)",
    "bedroom": "((master|main|guest|spare|kids'|kid's|child's) bedroom|bed room|guest room|sleeping room)",
    "bathroom": "(restroom|washroom|loo|wc|lavatory|bath room|powder room|shower room|toilet|ensuite|john)",
    "hallway": "(hall|corridor|hall|corridor|passage|passageway)",
    "entryway": "(foyer|entrance|entrance hall|entry|front hall|vestibule|mudroom|lobby)",
    "office": "(study|home office|study|workroom|workspace|work room|computer room)",
    "laundry room": "(laundry|utility room|laundry|wash room|utility|laundry area)",
    "gym": "(workout room|exercise room|fitness room|home gym)",
    "couch": "(sofa|sofa|sofa|settee|loveseat)",
    "armchair": "(chair|arm chair|easy chair|lounge chair|reading chair|armchairs|recliner)",
    "chair": "(chairs|seat)",
    "stool": "(stools|bar stools|seat)",
    "stairs": "(staircase|stairway|steps|stairwell|stair)",
    "railing": "(banister|handrail|balustrade|rail)",
    "television": "(tv|tv|tv|telly|tv set|tv stand|flat screen)",
    "fireplace": "(fire|hearth|fire place|mantel|mantelpiece)",
    "piano": "(upright piano|keyboard)",
    "painting": "(picture|artwork|print|pictures|paintings|poster|wall art)",
    "refrigerator": "(fridge|fridge|fridge|freezer|icebox)",
    "stove": "(cooker|oven|oven|hob|range|stovetop|cooktop)",
    "counter": "(countertop|worktop|counters|cupboards|cabinets)",
    "island": "(kitchen island|breakfast bar)",
    "sink": "(basin|washbasin|tap|faucet|wash basin)",
    "bathtub": "(tub|bath|bath tub|tub)",
    "shower": "(shower stall|shower cubicle|shower cabin)",
    "toilet": "(loo|wc|commode|lavatory)",
    "towel": "(towels|towel rail|towel rack)",
    "washing machine": "(washer|washer and dryer|laundry machines|washing machines)",
    "dryer": "(tumble dryer|drier)",
    "bed": "((double|king size|single|queen|guest) bed)",
    "nightstand": "(bedside table|night stand|night table|bedside lamp)",
    "wardrobe": "(closet|cupboard|armoire|closet)",
    "dresser": "(chest of drawers|drawers|bureau)",
    "cabinet": "(sideboard|cupboard|buffet|credenza)",
    "bookshelf": "(bookcase|bookshelves|books|book shelf|bookcases|shelves)",
    "shelf": "(shelves|shelving|rack)",
    "desk": "(writing desk|work desk|computer desk|workstation)",
    "computer": "(laptop|pc|monitor)",
    "dining table": "(dinner table|table|big table|table and chairs|dining chairs)",
    "table": "(console table|side table|console|hall table)",
    "plant": "(potted plant|houseplant|pot plant|tree|fern|palm)",
    "flowers": "(tulips|bouquet|vase of flowers|lilies)",
    "lamp": "(floor lamp|standing lamp|light)",
    "rug": "(carpet|runner|mat)",
    "treadmill": "(running machine|exercise machine)",
    "door": "(front door|front door|main door|exit|entrance door|way out)",
    "column": "pillar",
    "statue": "sculpture",
    "archway": "arch",
}
ADJECTIVES = (
    "(big|small|little|large|tall|long|round|white|black|grey|gray|blue|green|yellow|orange|pink|red|brown|beige|teal"
    "|navy|dark|wooden|striped|patterned|tiled|comfy|nice|bright|cosy|old|nearest|closest|other|mustard|cream|salmon)"
)
DECOR = (
    f"with (the |){ADJECTIVES} (wall|walls|tiles|rug|cupboards|cabinets|curtains|floor|feature wall)",
    "(at|near) the (far |other |)end of the (hall|corridor|house)",
    "(in|at) the (back|corner|far corner)",
)

# What a person wants to do, by the room or thing that it calls for.
WISHES = {
    "kitchen": "(cook|make (dinner|lunch|breakfast|a sandwich|some tea|coffee|toast)|get a (snack|glass of water|drink)"
    "|wash the dishes|do the washing up|bake a cake|put the (groceries|shopping) away|cook (dinner|something|pasta)"
    "|prepare (food|a meal)|put the kettle on)",
    "bathroom": "(pee|wash my (hands|face|hair)|brush my teeth|take a (shower|bath|leak)|freshen up|shave|have a wash)",
    "bedroom": "(sleep|take a nap|lie down|go to (bed|sleep)|get some (sleep|rest)|have a nap|get dressed|crash)",
    "living room": "(relax|sit down and relax|hang out|chill|put my feet up|entertain guests)",
    "dining room": "(eat (dinner|lunch|a meal)|have (dinner|supper)|set the table|sit down to eat|serve dinner)",
    "office": "(work|get some work done|study|check my email|do my homework|work from home|take a video call)",
    "laundry room": "(do (the|my|some) laundry|wash (my|the|some) clothes|do the washing|dry my clothes)",
    "gym": "(work out|exercise|go for a run|lift weights|train)",
    "television": "(watch (tv|a film|a movie|the news|the game|telly))",
    "piano": "(play (some music|a tune|a song|chopin)|practise my scales|make music)",
    "refrigerator": "(get (some milk|a cold drink|a beer|some ice)|keep (the milk|food) cold)",
    "stove": "(boil (an egg|water)|fry an egg|heat up some soup)",
    "fireplace": "(warm (up|my hands|myself)|get warm|light a fire)",
    "bookshelf": "(find (a book|something to read)|get a book|pick a novel)",
    "couch": "(sit down|sit somewhere soft|lounge)",
    "bathtub": "(have a (soak|bath)|take a bath|run a bath)",
    "wardrobe": "(hang up my (coat|shirt|clothes)|find something to wear)",
    "door": "(leave the house|go outside|get out of the house|answer the doorbell|let the guests in)",
}
MOODS = {
    "kitchen": "(i'm|i am|im) (so |really |)(hungry|starving|thirsty)",
    "bedroom": "(i'm|i am|im) (so |really |)(tired|sleepy|exhausted)",
    "bathroom": "(nature calls|i'm bursting|my hands are (dirty|filthy))",
    "dining room": "dinner is (ready|served)",
}

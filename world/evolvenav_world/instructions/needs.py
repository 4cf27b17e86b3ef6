"""Whole utterances that call for a room or thing without naming it. The patterns are model-written."""

from evolvenav_world.instructions.orders import patterns

NEEDS = patterns({
    "kitchen": """i could murder a (cuppa|sandwich|bacon roll); my (stomach|tummy|belly) is (rumbling|growling)
        i'm (famished|peckish|ravenous|parched); i (skipped|missed) (breakfast|lunch); i've got the munchies
        (i'm craving|i fancy|i feel like making) (pancakes|an omelette|noodles|a smoothie|popcorn|a curry)
        these (onions|carrots|potatoes|apples) need (chopping|peeling|slicing); i need (caffeine|an espresso)
        where do (the dirty plates|these pans|the clean mugs|forks and spoons) go?; my throat is dry
        i (found|want to try) a new recipe; time to (whip up|rustle up|fix) (supper|brunch|a bite)
        the (dough|pastry|batter) needs (kneading|rolling|whisking); let's bake (cookies|muffins|bread|scones)
        where can i (reheat|warm up|microwave) (my leftovers|this takeaway)?; i smell burnt toast
        i have to pack the kids' lunchboxes; (we|i) just got back from the supermarket with heavy bags
        i need a (corkscrew|can opener|spatula|ladle|whisk|grater); where's the (salt|sugar|flour|olive oil) kept?
        (brew|pour) me some (tea|coffee|juice); the caterers want to (start|unload|prep)
        it's my turn to (cook|do the dishes|be chef); i have to (marinate|season|defrost) the (chicken|fish)
        is there anything to (eat|nibble|snack on)?; i'd love a bowl of (cereal|porridge|soup)
        the baby's bottle needs (warming|sterilising); where does the food get (made|prepared|cooked)?
        i'm (so |really |a bit |)(hungry|thirsty|starving)
        i (need|want|could use) (a|some) (coffee|tea|snack|food|drink)
        (can i|where can i|i want to) get (a glass of water|something to (eat|drink)|a bite); feed me
        (hungry|starving)(|!); (so |)thirsty; (food|snack time|coffee time)(|!)
        (i have|there are) (some |)(dirty |)(dishes|plates|pans) to (wash|do|put away)
        let's (cook|make) (dinner|eggs)""",
    "bathroom": """i (really |)need (a wee|to go|to relieve myself|to spend a penny); my bladder is about to burst
        i (need|want|have) to (floss|gargle|powder my nose); i've got (spinach|something) stuck in my teeth
        my breath (stinks|smells of garlic); i'm (covered in|caked in) (mud|sweat|sand|grime)
        i feel (sick|nauseous|queasy); i think i'm going to (throw up|vomit); my hair is (greasy|a mess)
        where can i (take out|put in|rinse) my contact lenses?; time to (take off|remove|wipe off) my makeup
        my (beard|stubble|moustache) needs (a trim|shaving); i drank (far|way) too much (water|tea)
        (the toddler|my kid|my son) needs (the potty|a scrub); where's the (toothpaste|shampoo|deodorant) kept?
        i cut my (finger|knee) and need to (rinse|clean) it; let me splash some water on my face
        i'd like to (clean myself up|wash up|get cleaned up); where are the facilities?; i can't hold it( in|) any more
        time for my (skincare|grooming) routine; i got (soap|sunscreen|dust) in my eye; i feel (grubby|sticky|gross)
        i need to (dye|rinse|condition) my hair; this (loo roll|toilet paper|bar of soap) needs putting away
        where's the (ladies|gents|little boys' room)?; my (stomach is upset|tummy is playing up)
        i (need|have|gotta) (to |)(pee|use the facilities|freshen up|wash my (hair|hands|face)|brush my teeth)
        i'm (all |so |)(sweaty|dirty|smelly|filthy)( and need a wash|)
        where can i (wash|clean up|shave|freshen up)?""",
    "bedroom": """i can (barely|hardly) keep my eyes open; i can't stop yawning; it's (way |)past my bedtime
        i'm (knackered|shattered|worn out|wiped out|drowsy|beat); time to (hit the hay|hit the sack|turn in)
        (the jet lag|this night shift) is (killing me|catching up with me); i could (sleep|snooze) for a week
        i (need|fancy) (forty winks|a siesta|a kip|some shut-eye); let's call it a night; i was up all night
        where (am i|are we|will the guests be) sleeping( tonight|)?; i want to (change|get) into my (pyjamas|pajamas)
        (the kids|the children|the twins) need tucking in; where do i unpack my (suitcase|luggage|overnight bag)?
        i have a (migraine|fever) and must lie down; i'm (dozing|nodding|drifting) off; i need my beauty sleep
        i'd like an early night; where can i (change my outfit|get undressed) in private?; off to dreamland
        time to read the little one a goodnight story; i left my (nightie|slippers|sleep mask) where i slept
        i have to set my alarm and (rest|doze); i'm dead on my feet; the doctor ordered (rest|a lie-down)
        where do i spend the night?; i want a (lie-in|snooze|power nap)
        i'm (so |really |)(tired|exhausted|sleepy); i (need|want) (a nap|to sleep|to lie down|some rest|to go to bed)
        where (can|do|could) (i|we|my guests|the baby) (sleep|nap|rest|lie down|crash)?
        (bedtime|nap time|goodnight)
        (tired|sleepy|exhausted|sleep)(|!)""",
    "living room": """i (just |)want to (unwind|kick back|veg out|wind down|loaf about); where does everyone hang out?
        (the visitors|our friends|the in-laws) need somewhere to sit and chat; it's (movie|game|quiz) night
        let's play (charades|board games|cards) somewhere comfy; where does the family gather in the evening?
        i'd like to (curl up|settle down) with (a magazine|my knitting|a crossword); time for a lazy sunday afternoon
        the book club is (meeting|arriving) soon; where do we (receive|host|entertain) (company|visitors)?
        i fancy a (natter|gossip|catch-up) over drinks; we're opening the (christmas|birthday) presents
        i need some (downtime|leisure time); where's the party?; let's (socialise|mingle) for a bit
        i want to listen to records and (relax|laze); somewhere (cosy|snug|comfortable) to spend the evening
        where can i wait in comfort?; i feel like doing (nothing|absolutely nothing); let's have some family time
        i want to (lounge|laze) (around|about); we're having (cocktails|a nightcap) and a chat
        time to take it easy; let's (do a jigsaw|look through old photos) together; i need to (decompress|destress)""",
    "dining room": """(supper|lunch|the roast|the food) is (served|being served|getting cold); grub's up
        where (do|shall|will) we (eat|dine|have our meals)?; we're (hosting|throwing) a (dinner party|banquet|feast)
        time to (carve the turkey|dish up|tuck in); i have to lay out the (cutlery|napkins|placemats|good china)
        everyone is (seated|sitting down) for (the meal|thanksgiving|sunday lunch); they rang the dinner bell
        where should i (serve|bring) (the starters|dessert|the main course)?; i'd like to propose a toast over dinner
        let's (eat|dine) (properly|together|as a family); i've got my plate, where do i sit?; it's mealtime
        we're having a candlelit (meal|supper); the place cards need (arranging|setting out); bon appetit, lead on
        (eight|six|ten) people are coming to eat; time to clear away after the meal; let's say grace and eat
        where is (breakfast|brunch|the buffet) served?; i'm late for the family meal; let's break bread
        the (fondue|casserole|lasagne) is ready to be eaten; i want a (formal|sit-down) (lunch|meal)
        where do we cut and share the birthday cake?; the guests are waiting to be (fed|served)
        (dinner|lunch|food) is (ready|on the table)(, where do we sit?|)
        where (do|can) we (have|eat) (dinner|lunch)?""",
    "office": """where do i charge my laptop and answer emails?; i have a (deadline|report due|presentation) tomorrow
        my (zoom|teams|conference) (call|meeting) starts (soon|in five minutes); my boss wants the figures today
        i need to (print|scan|photocopy|shred) (a contract|some documents|my ticket); time to do my (taxes|accounts)
        i have to (revise|cram) for (an exam|my finals); somewhere quiet to (concentrate|focus); back to the grind
        i must finish my (thesis|essay|dissertation|manuscript); these (invoices|receipts|bills) need filing
        i'm working remotely today; there's a pile of (paperwork|admin) waiting; i have a job interview online
        i need (a stapler|an envelope|paper clips|a highlighter); time to (clock in|be productive|earn a living)
        i have to (update|prepare) (a spreadsheet|my slides|my cv); a client is (ringing|calling) about the project
        my inbox is overflowing; where are the (insurance|mortgage|tax) papers kept?; i've got an assignment to write
        let's (draft|go over) the (budget|business plan|proposal); i need to (code|program|do some research)
        my (webinar|online lecture) is starting; where can i (sign|fill in) these forms?; i have to do overtime
        i (have|need|gotta|must) (to |)(work|get some work done|finish my (report|homework|budget)|send some emails)
        (where can i|somewhere to|a quiet place to) (work|study|take a (work|video) call|do paperwork|write code)""",
    "laundry room": """my (shirt|blouse|dress|tie) has a stain; i (spilled|spilt) (wine|ketchup|gravy) on my trousers
        i've run out of clean (socks|underwear|shirts); these (sheets|towels|jeans) (stink|need a wash|are filthy)
        my (suit|skirt|uniform) is (wrinkled|creased|crumpled); i have a pile of ironing; the hamper is overflowing
        where's the (detergent|fabric softener|bleach|starch) kept?; time to sort the whites from the colours
        where do dirty clothes go?; my (jumper|sweater|hoodie) is (soaked|damp) and needs drying; it's wash day
        the (football|rugby|soccer) kit is muddy; i have to (fold|press|air) the (linen|clean washing)
        i need to (hand wash|soak) my delicates; where can i hang wet things?; i have to empty the lint trap
        i came back from holiday with a bag of dirty clothes; one of my socks went missing in the wash
        the baby's (bibs|onesies) need washing; there are grass marks on my shorts; i need some (pegs|clothespins)
        where do i (iron|steam) a (shirt|collar)?; my t-shirt (reeks|smells) of smoke; the bedding needs freshening
        my (clothes|socks|jeans|shirts) (are dirty|need washing|smell)
        (i need|time) to (do|start) the (laundry|washing)""",
    "gym": """i (want|need) to (burn|work off) (some calories|that pizza|some energy); it's (leg|arm|chest) day
        time to (pump iron|break a sweat|get ripped|bulk up); i have to do my (squats|push-ups|sit-ups|lunges|crunches)
        i'm (out of shape|getting flabby|so unfit); my (trainer|coach|physio) is waiting; let's get fit
        where can i (stretch|do yoga|do pilates)?; i want to build (muscle|stamina|strength); feel the burn
        i need to (lose|shed) a few (pounds|kilos); let's do some (reps|deadlifts|curls|burpees); no pain, no gain
        my new year's resolution is (fitness|to get toned); i need to get my heart rate up; i fancy a spin session
        where are the (dumbbells|kettlebells|barbells) kept?; i'm training for a (triathlon|competition|match)
        i want (a six-pack|bigger biceps|stronger abs); time for my (circuit|interval|hiit) training
        i've got my (sportswear|leggings|trainers) on; the doctor says i should be more active
        let's see how much i can (bench|lift); i have to do my rehab exercises; i need to limber up""",
    "entryway": """where do i (take off|leave|kick off) my (shoes|boots|wellies)?; where can i put my wet umbrella?
        i want to (greet|welcome) people as they arrive; where do visitors (hang their coats|come in)?
        has the (post|mail) (come|arrived)?; time to (see the guests off|say our goodbyes); i need to wipe my feet
        let me get my (jacket|hat and scarf) before we go; where do the (house|car) keys get dropped?""",
    "balcony": """i need (a breath of|some fresh) air; i'd like to (sunbathe|catch some rays|get some sun)
        i'm popping out for a smoke
        let's (have our drinks|sit|eat) (outdoors|al fresco|in the open air); i want to watch the (sunset|stars)
        i want to feel the breeze; it's too (hot|close|airless) indoors; where can i have a cigarette?""",
    "garage": """where do i park( the car|)?; i have to (change a tyre|check the oil|charge the car)
        let's go for a drive
        where (does my bike go|are the tools kept)?; i need (a wrench|the lawnmower|a jack)""",
    "window": """what's the weather like outside?; i'd like to (see|admire) the view; let some (daylight|light) in
        is it (raining|snowing|dark) out there?; i want to look outside; who's that in the street?""",
    "television": """my (show|programme|soap|favourite series) is (on|starting); the match kicks off (soon|now)
        let's (binge|stream) (netflix|a box set|something); the kids want cartoons; what's on tonight?
        i want to (catch|see) the (forecast|headlines|highlights); let's play (xbox|playstation|video games)
        i feel like (channel surfing|a documentary|a sitcom)
        (where can i|i want to|let's) (watch|catch up on|put on) (my shows|a series|a movie|the football|something)""",
    "piano": """i want to tickle the ivories; time to (practise|practice|rehearse) (my sonata|arpeggios|chords)
        i feel like playing (mozart|beethoven|ragtime|a nocturne); the tuner (is here|has arrived)
        my recital is (tomorrow|next week); i'll accompany you while you sing; let me play you a (melody|waltz)""",
    "refrigerator": """(this|the) (yoghurt|butter|cheese|ham) (must stay|needs to be kept) cold; i need ice cubes
        the ice cream is melting; where can i chill (the wine|this champagne|these cans)?; are we out of (eggs|milk)?
        i'd love (an ice-cold|a chilled) (soda|lemonade|lager); put the leftovers away before they (spoil|go off)""",
    "stove": """the (pot|pasta|milk) is boiling over; i need to (simmer|stir) the (sauce|stew|risotto)
        did i leave the (gas|burner) on?; let's (sear a steak|fry some bacon|saute mushrooms|flip pancakes)
        where do i put the (wok|skillet|saucepan) to heat?; time to (roast|bake) the (chicken|pie|potatoes)""",
    "sink": """i need to (rinse|fill) (this glass|my bottle|the watering can); my fingers are (sticky|greasy)
        where can i (pour|tip) this (away|out)?; i (need|hear) running water; the (drain|plughole) is blocked
        let me (wring out|wet) this (cloth|sponge); these paintbrushes need rinsing""",
    "fireplace": """i'm (freezing|chilled to the bone|shivering); let's (toast marshmallows|roast chestnuts)
        throw another log on; where do we hang the stockings?; the chimney sweep is here; my toes are (numb|frozen)
        i want to watch the (flames|embers); where does the (kindling|firewood) go?""",
    "bookshelf": """i need (a good read|a dictionary|an atlas); i've finished this (novel|paperback), where does it go?
        i fancy (a thriller|some poetry|a biography|a whodunnit); let me look it up in the encyclopedia
        have they got any (dickens|austen|tolkien)?; i want to browse the (titles|literature|classics)
        (i'd like|i want|i'm looking for|find me) (something|anything) (good |fun |)to read; i feel like reading""",
    "couch": """my (feet|legs) are (killing me|aching); i want to (sprawl|flop|stretch) out on something soft
        let's (cuddle|snuggle) up; the remote slipped between the cushions; i need to take the weight off my feet
        somewhere soft for three of us to sit; i want to (slump|sink) into some cushions
        (i need|i want|somewhere) to (sit down|sit|have a seat|rest my legs|put my feet up)( for a bit|)""",
    "bathtub": """i (want|deserve) a long hot soak; time for (bubbles|bubble time); i bought a bath bomb
        my (sore|aching) muscles need (soaking|epsom salts); the rubber duck wants a swim
        i have to bathe the (baby|toddler|puppy); i want to (wallow|lie back) in warm water""",
    "shower": """i need a quick rinse; i'm (drenched in sweat|all sweaty) after (my run|training); i (stink|reek)
        let me wash off the (chlorine|sea salt|sand); i want to stand under hot water; i need to hose myself down
        time to (lather up|shampoo my hair)
        i (need|want|have) to (rinse off|wash my hair|hose myself down)( after my run|)""",
    "toilet": """i need a number (one|two); i (have|need) to (poo|poop|tinkle|urinate); i'm desperate for a (wee|pee)
        (someone|somebody) forgot to flush; where do i flush this?; who left the seat up?; i need the throne""",
    "wardrobe": """i have nothing to wear; i need to (pick|choose) an outfit; where are the (hangers|coat hangers)?
        this (suit|gown|blazer) needs hanging up; let me (get|grab) a (cardigan|clean shirt|smart jacket)
        where do the ironed (shirts|dresses) go?; time to put away my winter clothes
        i have (a suitcase of|a bag of|a pile of|some) (clean |)clothes to (put away|hang up|unpack)
        where (do|can|should) i (hang|keep|store|put) my (clothes|dresses|shirts|suits)?
        i need to get (changed|dressed)""",
    "mirror": """how do i look?; is my (tie|parting|hat) straight?; i want to see my reflection; does this suit me?
        i need to (check|touch up|fix) my (lipstick|mascara|eyeliner); is there something on my face?
        let me (admire|see) my new (haircut|outfit)""",
    "desk": """i need (a surface|somewhere) to write on; where can i (spread out|sort) my (notes|papers)?
        i want to (write|pen) (a letter|some postcards|my journal); i need a pen and a notepad
        where do i set up my laptop?; time to sit down and (sketch|do my sums|mark essays)""",
    "computer": """i need to (google|download|upload) something; let me (log in|get online|browse the web)
        i have to (type up|edit) (a document|my photos); time to (install updates|back up my files|reboot)
        where do i plug in this usb stick?; i want to (book flights|do my banking|shop) online""",
    "washing machine": """i need to put a load (on|in); has the (spin|rinse) cycle finished?; where does the powder go?
        these need a (hot|cold|forty degree) wash; time to (load|unload|empty) the drum
        (chuck|throw|toss) these (socks|towels|darks) in the wash""",
    "dining table": """where do i (put|set down) the (roast|serving dishes|salad bowl)?; lay (four|six) places
        the tablecloth needs (spreading|changing); let's all sit round and eat; take your seats for (dinner|lunch)
        wipe up the crumbs where we ate""",
    "bed": """i want to (crawl|get|dive) under the (covers|duvet|blankets); my pillow is calling; tuck me in
        the sheets need (changing|straightening); i want to (try|test) the mattress; i need to get horizontal
        somewhere to (lay|rest) my head""",
    "treadmill": """it's raining so i'll (jog|run) indoors; i need to get my steps in; time for (cardio|a jog)
        i'm training for a (marathon|5k|10k); let's (clock up|run) a few (miles|kilometres); i want to run on the spot
        i'd like to (sprint|walk briskly) without going out""",
    "door": """(someone|somebody) is knocking; the (courier|pizza|postman|delivery) is here; the bell just rang
        my (taxi|cab|ride) is (here|outside|waiting); did i lock up?; i'm (leaving|heading out|off home) now
        how do i get out of this (house|building)?; the dog (wants|needs) (walkies|letting out)
        (the pizza guy|the courier|a neighbour|my date|the postman) is (knocking|ringing|outside|at the door)
        (i'm ready to go|time to go home|we're leaving)(,|.) (show me out|where's the way out?|see me out); ding dong
        (show|see|let) (me|us) out; (i want|i need|how) to (leave the house|go home|get outside)""",
    "garden": """(the kids|the children|the dogs) want to (play|run around) (outside|outdoors)
        i'd like to see some grass
        time to (mow the lawn|pull weeds|rake the leaves|plant bulbs); let's kick a ball (about|around)
        where can (the kids|we|they) (play|run about|let off steam) outside?; i feel like (gardening|a picnic)""",
    "toys": """(my toddler|the kids|the little one|my daughter|my son) (is bored|wants to play|needs entertaining)
        is there (anything|something) for (children|a child|the baby) to play with?; it's playtime
        (the twins|my grandson|the children) would like something to (play with|cuddle)""",
})  # fmt: skip

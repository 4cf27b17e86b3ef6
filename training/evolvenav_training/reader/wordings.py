"""Further ways to word each intent, which the reader alone learns from. The patterns are model-written.

`{}` stands for a goal's description, and square brackets mark other words that describe it.
"""

from evolvenav_world.instructions.orders import patterns

PEOPLE = (
    "(my (wife|husband|son|daughter|niece|nephew|mother|father|partner|friend|toddler|teenager|roommate|client|gran"
    "|sister|brother|uncle|cousin|boyfriend|girlfriend|flatmate)|the (buyer|baby|boy|girl|guest|owner|tenant|doctor))"
)

ASIDES = patterns({
    "before": """PEOPLE (works from home|loves cooking|is pregnant|plays music|is a chef|has a bad knee|collects art)
        PEOPLE (is bored|is getting restless|won't stop asking|is very picky|loves that sort of thing|insists)
        we've (seen|had) enough (here|of this|for now); (this|that) (is|was) (nice|lovely|boring|not bad|fine)
        (i'm|we're) (done|finished) (here|with this); i (saw|noticed|spotted) it (online|in the brochure|in the ad)
        the (agent|advert|listing|website) (mentioned|promised|raved about) (it|this|something); (ooh|wow|aha|oh|yay)
        i'm (an architect|a photographer|a decorator|the inspector|doing an inventory|here for the repairs)
        i (brought|have|forgot) my (camera|tape measure|notebook|glasses|toolkit); (one|a) (last|quick) (thing|look)
        (we have|there's) (ten minutes|plenty of time|a lot to see); (the|this) (light|view|layout) is (great|odd)
        i (always|never) (judge|pick|remember) a (house|home) by (that|this); (enough|no more) (talk|chat|waiting)
        (just|only) out of (curiosity|interest); (i need|i'd like) to take (measurements|some photos|notes)
        (the movers|the painters|the builders) (come|start|arrive) (tomorrow|on monday|at noon); (fine|alright) then""",
    "after": """(take me|let's go|lead me|bring me|go|head) (there|to it|over)( please|); (show me|find it|lead the way)
        (go|walk) (up |over |)to it; (stop|stand|wait) (beside|next to|in front of|by|on) it; (go|step) (in|inside)
        (i|we) (want|need|would love) to (see|try|touch|check|measure|use|sit on|buy) (it|that|one); can we (see it|go)
        (let's|go and) (see|have a look|take a look|check it out); (if so|if there is|if yes), (take me|go to it)
        PEOPLE (would love it|is waiting there|wants a look|asked about it|left a bag there); i'm (curious|intrigued)
        (stop|wait|stay) (there|inside|in there|when you get there); (that's|it's) (my favourite|the best bit)
        i (bet|hear|think) it's (lovely|huge|broken|dusty); (and|then) (we can leave|we're done|call me)
        (take me to|go to|show me) that one; (any|either) (one|of them) (will do|is fine); i can't (find|see) it""",
})  # fmt: skip

WORDINGS = patterns({
    "find": """PEOPLE (wants|would like|is dying|keeps asking|came) to (see|try|look at|play with) the {}
        PEOPLE (loves|adores|is curious about|asked about|would enjoy|is looking for|mentioned) the {}
        the {} is (what|the one|the thing) (i|we) (really |)(came|want|need|'d like) to (see|check)
        (i|we) (haven't|have not|still haven't|never) (seen|visited|found|been to) the {}( yet|)
        (i|we) (liked|loved|remember|fell for|preferred|keep thinking about) the {}; i'm after (a|the) {}
        (i'd|we'd|i would) (like|love|prefer) to (see|know|check) how (big|old|clean|comfy|bright|tall) the {} is
        where (do|did|would) (they|you|we|the owners) (keep|put|hide|store|leave) (the|their) {}?
        (is|was) there (a|any) {}( anywhere| here| in this house| in here|)?; (are there|got|have you seen) any {}?
        (does|do) (it|they|this home|the owners) (have|own|come with) (a|any) {}?; (where are|where're) the {}?
        (go|come) (and |)(stand|sit|wait|park) (on|by|beside|at|under|in front of|next to|in|inside) the {}
        (let's|i want to|can we|can i) (sit|stand|meet|wait) (on|by|beside|at|near|in) the {}
        (locate|find|spot|identify) the {} and (stop|wait|stand|stay) (beside|by|next to|in|in front of) it
        (take|bring|get|walk|lead) (me|us) (out|over|in|back|along|across|through|round) to (the|some|a) {}
        (i|we) (think|believe|reckon|suspect|heard|read) (there's|they have|it has) a {}( somewhere|)
        (go|step|walk|head|get|pop) (in|into|inside) the {}; (enter|open|try|use|view|see|examine) the {}
        (find|get|show) (me|us) (a|any|some|the) {}; (any|one of the|some) {}; a {}( please|); (a|the) {} (next|first)
        (walk|go|come|get) (right |straight |)up to the {}; (have|take) a (look|peek|closer look) (at|in|inside) the {}
        (what|how) (does|do) the {} look( like|)?; (tell|show) me where the {} (is|are); (which|what) way to the {}
        (on|straight) to the {}; (time for|ready for|next is|last but not least,) the {}; (i pick|i choose) the {}
        where did (i|we|you|she) (leave|put|park|drop) (my|the|our) {}?
        (go|walk|take me|head) to the [(stairs|staircase)]
        (the |to the |)[(front|back|garden|main|patio|garage|glass|COLOUR) door]( please|); [(front|back) (door|room)]
        [(厨房|卧室|浴室|кухня|спальня|κουζίνα|キッチン|침실|مطبخ|küche|cuisine|cocina|baño|chambre|schlafzimmer)]
        (water|empty|wipe|dust|straighten|switch on|unplug|move|count|refill|fetch|bring me) the {}
        the {}, (if you would|if possible|wherever that is|whichever is easiest|my good robot)
        (can|could) (we|i) (see|go to|visit|have a look at|get a look at) the {}( now| next| again|)?
        (you|it) should (end up|finish|stop|be) (in|at|by) the {}; (go|head) [upstairs] (and find|to) the {}
        (go|head) [downstairs] (and find|to) the {}; (take|bring) me [(upstairs|downstairs)] to the {}
        (now |)i (need|want|fancy|could use) (a|the) {}; (no|nope|wrong|not that), (the|i said the|i mean the) {}
        (i asked for|i told you|i was talking about|you were meant to find) the {}; (or|maybe|even better,) the {}""",
    "other": """(no|nope|wrong|nah|not this|not here|not it|incorrect|wrong again)(|!|.); try (again|elsewhere|another)
        (that's|this is|it's) (not it|wrong|not right|the wrong (room|place|one|spot)|not what i (meant|asked for))
        wrong (room|place|one|spot|door|ROOM|THING)(|, try again|, keep looking|!); (not|no, not) (this|that) (ROOM|one)
        (no, |nope, |wrong room, |hey, |wait, |um, |)(that's|this is|that is|you're in|we're in) (the|a) ROOM(|!)
        (no, |nope, |)(that's|this is|that is|you found) (a|the|just a|only a) THING(|, try again|, look again)
        (no, |)(that's|this is|this isn't|that's not) (the|a) (ROOM|THING), (silly|you know|sorry|not what i wanted)
        (that's|this is) the COLOUR one(|. try again|, try (next door|the next room|another)|. wrong one)
        (that|this) (one|THING) is COLOUR(|, not COLOUR|. i said COLOUR|! i asked for COLOUR|, i wanted COLOUR)
        (that|this) one's COLOUR(|, not COLOUR|, try again); (that's|it's) (not|hardly) COLOUR; wrong colou?r
        (this|that) (isn't|is not|doesn't look like) (the|a) (ROOM|THING); i (don't|can't) see (it|one) (here|in here)
        there's no (THING|such thing) (here|in here|in this room); (look|search|try) (somewhere else|in another room)
        (you're|we're) in the wrong (room|place); you (got it wrong|made a mistake|are mistaken|are lost)
        (is there|are there|show me|find|what about) (any more|another|the other|a second one|the rest)(|?)
        (now|and|next) the (other|second) one; (the|show me the|go to the) next one; (another|other) one( please|)
        (does this look like|do you call this|since when is this) a (ROOM|THING)( to you|)?; guess again
        (i|we) (have|'ve) seen this one(, show me another|); (not|no, not) this (ROOM|THING), the other one""",
    "further": """(keep going|carry on|go on|continue|keep walking|don't stop|onwards|keep looking|keep searching)(|!)
        (you're|we're) not (there|in|inside|close enough)( yet|); not (quite|yet|quite there|far enough)(|, keep going)
        (almost|nearly|so close)( there|)(|, keep going|, a bit more); (get|go|come|move) (closer|nearer)( to it|)
        you stopped (short|too early|too soon|outside|at the door|in the (hall|hallway|doorway))(|. go in|, keep going)
        (this is|that's|we're) (only|just|still) (in |)the (hall|landing|corridor|doorway)(|. keep going|, go in)
        (go|walk|step) (all the way|right|properly) (in|inside|up to it|there); (closer|nearer)(| please|!)
        (it's|that's) (one room|a bit|a little|much) (further|farther)( on| along|); not quite, it's further( on|)
        i (can't|can barely) see it from (here|this far); (that's|you're|we're) too far (away|from it)
        (don't|do not) (just |)(stand|wait) (outside|in the doorway|at the door)(, go in|); finish the (job|trip)
        (walk|go) (right |)up to it; (stand|stop) (right |)(next to|beside|in front of) it; (don't|never) give up
        (i can see it|it's over there|there it is)(,|.|!) (go to it|get closer|walk over); go (into|inside) it
        (get|go|move|come) (closer|nearer) to the {}; (a bit|even) (closer|nearer) to the {}""",
    "back_to": """(back|return|get back|come back|run back) (to|into) the {}; (the|to the) {} (again|once more)
        (can we|let's|i'd like to) (go|head) back to the {}
        take (me|us) back to (the|that) {}( we saw| from before|)""",
    "back_to_start": """(ok |now |please |)(return|go back|head back|get back) to the (starting|start) (point|position)
        (take|bring) (me|us) back( to where we (began|started|were)|); (back|return) to where (we|you|i) (began|were)
        (go|come) (back|home)( now| again|); (start|starting point|the beginning) again; (let's|we can) (go|head) back
        (go|head) back to the (room|place|spot) (we|you) (started|began) in; back to the (first|previous|last) room
        (undo|reverse) (all of |)that; (that's|seen) enough, (go|take me) back; back where (we|you) came from""",
    "stay": """(perfect|good|great|yes|ok|fine|lovely|thanks|that's it|exactly)(,|.|!) (stay|stop|wait) (here|there)
        (good|great|ok|perfect)(,|.|!) (don't move|stay put|hold it|now wait|that will do|you can stop|we're done)
        (that's|this is) (it|the one|perfect|right|the place|what i wanted)(|!|, thanks|, stop here|, well done)
        (you found it|we're here|we made it|found it|bingo|spot on)(|!); (stay|wait) (in this room|exactly there)
        (i like it|i'm happy|it's nice|we're fine) here(|, let's stay|, no need to move); (let's|we'll) (stay|stop) here
        (don't|do not) (take another step|budge|leave|walk anywhere|go any further); (rest|stand|park) (here|there)
        (give me|wait) a (minute|second|moment)( here| to look around|); (remain|keep) (in place|where you are)
        (don't|do not) go (to|into|near) the (ROOM|THING)
        (nowhere|no moving|zero steps)(| please); i (just |)want to look around from here
        (stay|remain) on this spot""",
    "front": """(one|1|just one) more( step| move|); (another|one further) step( forward|)
        (a|one) (pace|step) (on|more)
        (go|move|walk|come) (straight |)(ahead|forward|forwards|on) (a little|a bit|slightly|a tad|one pace|1 step)
        (forward|ahead|straight|fwd|go|step|walk|move|advance)(|!); (take|make) (a|one|another) (step|pace)
        (a|just a) (bit|little) (more|further|farther); (next|to the next) (spot|viewpoint|position)( ahead|)
        (keep|carry on|continue) (straight|forward) (for one step|a little); (go|walk) (straight|straight ahead|on)""",
    "two_front": """(two|2) (more |)(steps|moves)( forward| ahead|); (forward|ahead|straight) (two|2)( steps| times|)
        (take|go|walk) (two|2|a couple) (more |)(steps|paces); (advance|step ahead|move up) (twice|two times)""",
    "SIDE": """(go|head|move|turn) SIDE(| here| now| please); (sidestep|slide|swing|cut|scooch) (to the |)SIDE
        (the|that) (spot|place|point|viewpoint) (on|to) (my|your|the) SIDE; (to|on) (the|your|my) SIDE
        turn (to the |to your |)SIDE(,| and| then) (go forward|walk forward|step forward|move|take one step|walk a bit)
        (one|1) (move|pace|step) SIDE(|wards); (face|look) SIDE and (step|move|go) (forward|ahead)""",
    "behind": """(step|move|back) back( once| a bit| a little| one|); (back off|back away|backwards|reverse)(| a bit)
        turn (round|around|back)(,| and| then) (go forward|walk forward|step forward|move one step|walk a bit|go)
        (one|1) (move|pace) (back|backward); (go|head|walk) the (other|opposite) way( one step| a bit|); behind you
        (too far|you overshot|you passed it)(,|!) (go |step |come |)back (one|a bit|a step)""",
    "leave": """(please |now |ok, now |)(walk|get|go|step|head|come) (back |)out( of here| of there| again|)
        (exit|leave|out)
        (leave|exit|get out of|step out of|walk out of) (the|this) ROOM(| please| now| and stop| and wait outside)
        (let's|time to|we should|i want to) (leave|get out|go out|move on)( of here| of this room|); back out of here
        (go|step|wait) (just |)outside the (door|room); (go|step|head) (back |)out (into|to) the (hall|hallway|corridor)
        (i've|we've) seen enough(,|.) (let's go|get me out|leave the room); (exit|vacate|quit) (the|this) room""",
    "up": """(take|bring|get|lead) (me|us) (upstairs|up|up a floor); (up|upstairs|up we go|go up)(|!)
        (what's|let's see what is|i want to see) (upstairs|on the next floor|the upper floor); (climb|head) up
        (go|walk) (back |)up (the stairs|the steps|to the landing|to the next floor|to the second floor)""",
    "down": """(take|bring|get|lead) (me|us) (downstairs|down|down a floor); (down|downstairs|down we go|go down)(|!)
        (what's|let's see what is|i want to see) (downstairs|on the floor below|the ground floor); (climb|head) down
        (go|walk) (back |)down (the stairs|the steps|to the ground floor|to the floor below)""",
    "hall_end": """(down|to the end of|all the way along) the (hall|hallway|corridor)(| please| and stop)
        (walk|go) (down|along) the (hall|hallway|corridor) (to the (far |very |)end|as far as you can)""",
    "door_front": """(go|step|walk|come|head) (in|inside|through|on in|on through); (enter|go into) (the|that|this) room
        (go|walk|step) (in|out|through) (the|that|this) (door|doorway|archway|opening|gate)(| ahead| in front of you)
        (into|enter|go to) the (next room|room ahead|room in front); (take|use) (the|that) (door|opening|arch)""",
    "door_SIDE": """turn SIDE and (go|step|walk|head) (in|inside|through|out|into the room)
        (first|next) door on the SIDE
        (go|step|walk) (in|out|through) (the|that) (door|doorway|archway|arch|opening) (on|to) (your|the|my) SIDE
        (take|use) the (opening|archway|exit|entrance|first door) (on|to) (your|the|my) SIDE; (the |)SIDE door
        (into|enter|show me|what's in|go to) the room (on|to) (my|your|the) SIDE; SIDE and (in|through the door)""",
    "door_behind": """turn (round|around) and (go|step|walk|head) (in|inside|through|out|back in); the door behind me
        (go|step|walk) (back |)(in|out|through) (the|that) (door|doorway|archway|opening) behind (you|me|us)
        (into|enter|show me|what's in|go to) the room behind (you|me|us)""",
    "route": """(go|walk|move|take) (three|four|five|3|4|5|several|a few) steps (forward|ahead|back|to the left|right)
        (turn |go |)(left|right)(,| then| and then) (turn |go |)(left|right|straight)(| again|, then (left|right))
        turn (left|right|around) and (go|walk|take) (two|three|2|3) steps; (two|three) steps (back|left|right)
        (hall|out|ROOM|out the door), (turn |)(left|right), (then |)(first|second|last) (door|room) on the (left|right)
        (take|go through|enter) the (second|third|last|furthest) (door|room|opening) on (the|your) (left|right)
        (out to the hall|through the ROOM), (left|right), (then |)(left|right|straight on)( again|). wait by the THING
        with the THING (on your (left|right)|behind you),? (walk|go) (forward|on), turn (left|right) and enter the ROOM
        (leave|exit) the (ROOM|room)(,| and) (cross|follow|go down) the hall (into|to) the room (opposite|ahead)
        (go|walk) (past|around|round) the THING(,| and) (out the door|through the opening) and (turn left|stop|go right)
        (up|down) the stairs(,| and| then) (turn |)(left|right|straight)( into the ROOM|, first door|)
        (go to|find|visit|first) the (ROOM|THING)(,| and|) (then|and after that) (go to |find |)the (ROOM|THING)
        (turn|go) (left|right|around) and (stop|wait) (by|at|in|next to) the (THING|ROOM)
        (go|walk) (through|across) the ROOM (and |)(into|to|out to) the (ROOM|next room|room beyond)""",
    "nonsense": """(what is|what's|tell me|do you know) the (capital|population|currency|flag|history) of COUNTRY(?|)
        how (big|old|far away|cold|rich) is COUNTRY?; (have you been to|i was born in|we're flying to|i love) COUNTRY
        who (wrote|invented|discovered|painted|won|directed) TOPIC?; (explain|describe|define|summarise|translate) TOPIC
        (what do you think (of|about)|why do people like|what is the point of|when did we get|i don't understand) TOPIC
        (tell me|a fact|write an essay|any news) about (COUNTRY|TOPIC); (what is|what's|calculate) (7 times 8|pi)?
        (are you|is this|you are|you're) (a robot|real|conscious|broken|funny|useless|an ai)(?|); my name is (sam|kim)
        (what's|what is) your (favourite|favorite) (colour|number|animal|word)?; (which|what) (year|day|month) is it?
        how many (planets|continents|bones|days|people) are there?; who is the (president|queen|pope|best singer)?
        (what can you do|how does this work|who made you|how are you today|nice to meet you|good night|sorry)(|?)""",
})  # fmt: skip

# What a person says once the agent has stopped.
FOLLOW_UPS = patterns({
    "find": """(and |ok |good, |)now (the|to the|find the|go to the) {}; (next|next up|next stop)(,|:) the {}
        (and |)then the {}; (and|what about|how about) the {}?; the {} (next|now); (on|onwards|off) to the {}
        (thanks|great|perfect|lovely)(,|.|!) now (take me to|show me|where's) the {}; from here,( go to|) the {}
        (i'd also like|i also want) to see the {}; (let's |)(move on|carry on|continue) to the {}
        (no|nope|sorry|oops), i (meant|said|wanted) the {}; (actually|on second thought), the {}
        (not here|wrong place|that's not it)(,|.) (i need|find|go to) the {}; the {}, (i said|i mean|not this)
        (my (mistake|bad)|i misspoke|typo)(,|:) (i meant |it should be |)the {}; (go to|find|try) the {} instead
        (scratch|forget|cancel) that(,|.) (go to |find |)the {}; i changed my mind(,|.) (take me to |)the {}
        (no no|no|wait), the {}; (make that|i was asking for|what i really want is) the {}
        (that's|this is) the ROOM(,|.|!) i (said|wanted|asked for) the {}; (no, |nope, |now |and |)the [other ROOM]
        (find|try|show me|go to|is there) [(another|a different) (ROOM|THING)]; (go to|find) one of the [other ROOMs]
        i (meant|wanted|want to see) the [other (ROOM|THING)](|, not this one)
        (no, |)not this one, the [other ROOM]""",
    "other": """(no, |nope, |sorry, |)the other one; (wrong|not this|not that) one(, try again|, keep looking|)
        (find|try|show me|go to) (another|a different) one; is there (another|a second) one?; any others?
        i (meant|wanted|was thinking of) (the other|a different) one; (that's|this is) not the one( i meant|)
        there (should|must) be another( one|); (close|nice try|almost), but (it's the other one|not this one)
        (this|that) isn't the ROOM i (meant|wanted|had in mind); (that's|this is) the wrong ROOM(, keep looking|)""",
    "back_to_start": """go back; (now |ok, |please |)(go|come|head|take me) back; return( to the start| to base|)
        (go|head|walk|take me) back to (the (start|beginning)|where (you|we) (started|began)); back to the start
        (return|go back) to (your|the|our) (starting|original|initial) (point|position|spot); back to square one
        retrace (your|our) steps( to the start| all the way|); (go|come) (all the way back|back the way you came)
        (go back|return) to where (you|we) (came from|set off|were at first); go back( please| now|); back
        (go |take me |)back to where (you|we|i) (were|was)( before|)""",
    "behind": """(go|move|step) back (one|a|a single) (step|spot|move); (one|a) step back; back (up |)one
        (undo|take back|reverse) (the|your|that) last (step|move); (go back|return) to the (previous|last) (spot|point)
        (you went|that's) (one step|a step|a bit) too far(, back up|); you overshot(, step back| by one step)
        take (a|one) step back; (go back|return) to where you were (one step|a step|one move) ago""",
    "back_to": """(go|head|walk|come|take me) back to the {}; return to the {}; back to the {}( please|)
        (go to|find) the {} (we|you) (passed|went past|saw) (earlier|before|on the way); (revisit|backtrack to) the {}
        (let's|i want to|can we) see the {} again; (we|you) (passed|walked past) a {}(,|.) go back (there|to it)
        remember the {}? (go|take me) back there; (retrace your steps|turn back) (to|as far as) the {}""",
})  # fmt: skip
# Around a whole follow-up.
THEN = (
    "(and |)then {}", "(and |ok |okay, |right, )now {}", "(next|after that|afterwards), {}", "from (here|there), {}",
    "(good|great|perfect|nice|well done)(,|.|!) (now |next, |){}", "(thanks|thank you|cheers)(,|.|!) now {}",
    "(one more thing|another job|next task|last thing)(:|,) {}", "(now that|since) (you're|we're) here, {}",
    "(also|finally|lastly), {}",
)  # fmt: skip

# Whole questions, where the description is not in one piece.
QUESTIONS = (
    "(which|what) [{head} (has|has got|contains) (the|a) {detail}]?",
    "(which|what) [{head}] is it [that has the {detail}]?",
    "(there's|there is|i saw|i remember) a [{head}] (somewhere|here|around) [with (a|the) {detail}]",
    "(find|show me|take me to) the [{head}], the one [with the {detail}]",
    "(go to|find) the [{head}]. (it's|it is) the one [with (the|a) {detail}]",
    "(go to|find) the [{head}] - it [has (the|a) {detail}]",
    "(which|what) [{head}] is [(nearer|closer to|next to|nearest|furthest from|behind|opposite) the {other}]?",
    "(go to|find) the [{head}], it's [(next to|near|behind|past|by|beside|in) the {other}]",
    "(go to|find) the [{head} with the {detail}], not the one with the {other}",
    "(find|show me) the [{head}] (that |)(someone|somebody|they|i) (left|forgot|dropped|mentioned)( open| out| here|)",
    "(no|nope|not this one|wrong one|i meant|sorry)(,|) the [one (in|by|next to|near|with) the {other}]",
    "(no|nope|not this one|wrong one|i meant|now|and|what about)(,|) the [{look} one]",
    "(no|nope|not this one|i meant|now|and|what about)(,|) the [one (upstairs|downstairs|next door)]",
    "(the|find the|go to the|i want the) [one (with|that has) (the|a) {detail}]",
)
DESCRIPTIONS = (
    "{thing} with (the|a|) {look} {part}", "{thing} with (the|a|) {look} {part}", "{thing} made of {material}",
    "{colour} and {colour} {thing}", "{thing} with (the |){colour} and {colour} {part}", "{look} {look} {thing}",
    "{thing} (on|above|under|over|in|behind|beside|on top of|in front of|hanging over) the {thing2}",
    "{room} with (the|a) {look} {thing} and (the|a) {thing2}", "{room} with (a|the) {thing} in it",
    "room where the {thing} (is|stands|hangs)", "(room|{room}) with the {look} {thing} (on|by|above) the {thing2}",
    "{thing} and {thing2}", "{thing} (on|against) the (wall|floor|ceiling|shelf)", "{colour}-coloured {thing}",
    "(room|{room}) with {colour} {thing} hanging from the ceiling", "(room|{room}) (painted|done in) {colour}",
    "(kids'|children's|baby's|teenager's|guest|master|biggest|smaller|larger|spare|second|back|front) {room}",
    "(bigger|smaller|larger|nicer) of the two {room}s", "{colour} {room}", "(pile|collection|row|bowl) of {thing}",
    "{room} (at|right at) the (top|bottom|foot) of the stairs",
    "{room} at the (far |other |)end of the (hall|corridor)",
    "{room} (attached to|off|outside|connected to|just past|across the hall from) the {room2}",
    "{room} (nearest|closest to|furthest from|farthest from|near) the ({room2}|{thing})",
    "{room} next to the room with the {thing}", "{thing} in the (corner|middle) of the {room}",
    "{thing} that (is|looks) {look}", "{thing} (covered in|full of|shaped like) {part}",
)  # fmt: skip
PARTS = (
    "(stripes|dots|pattern|legs|frame|cover|cushions|duvet|blanket|shade|top|doors|handles|headboard|pot|lid|seat"
    "|diamonds|squares|flowers|border|drawers|tiles|leaves|arms|base|trim|checks|zigzags|finish|upholstery)"
)
MATERIALS = "((light|dark|pale|) wood|glass|metal|steel|wicker|marble|stone|leather|brick|oak|pine|bamboo)"
COUNTRIES = "(france|peru|japan|canada|egypt|italy|india|kenya|norway|brazil|greece|mexico|rome|paris|texas|mars)"
TOPICS = (
    "(gravity|democracy|the telephone|the world cup|evolution|inflation|the moon|chess|the roman empire|algebra"
    "|dinosaurs|bitcoin|the election|volcanoes|electricity|love|the mona lisa|black holes|penguins|philosophy)"
)

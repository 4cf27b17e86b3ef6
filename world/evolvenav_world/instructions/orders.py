"""Short orders, and places told by their relations. The patterns are model-written."""

import re


def patterns(texts: dict[str, str]) -> dict[str, tuple[str, ...]]:
    """A semicolon or the end of a line ends a pattern."""
    return {key: tuple(re.split(r"[;\n] *", text)) for key, text in texts.items()}


# The same for either side, which stands in place of SIDE.
_STEP = """(go|move|step|head|walk) (to the |to your |)SIDE( once| a bit| a little|); (one|a) step (to the |)SIDE
    (turn|bear|veer) SIDE and (take (a|one) step|move once|go one step); take (a|one) step to (the|your) SIDE
    (scoot|shuffle|shift|edge) (over |)to (the|your) SIDE; SIDE( one step| a bit| please|); (take|hang|make) a SIDE
    (go|move) to the (next|nearest) (spot|point) on (the|your) SIDE; (can|could) you (move|step) SIDE( a little|)?
    turn SIDE(| and stop after one step); a (little|bit|touch) to the SIDE"""
_DOOR = """(go|walk|head|step|pass) through the (door|doorway|opening) (on|to) (the|your) SIDE( and stop|)
    (take|use|try) the (SIDE|SIDE-hand) (door|doorway); (enter|go into|step into) the room (on|to) (the|your) SIDE
    turn SIDE (and go |and walk |)through the (door|doorway); (the |)door on (the|your) SIDE(, go through it|, go in)
    (see|show me|check) what's (through|behind|beyond) the door on (the|your) SIDE
    there's a (door|doorway) (on|to) your SIDE(,|.) (go through|take it|wait just inside)
    (turn|go|head) SIDE into the next room; (exit|leave) (by|via|through) the door on (the|your) SIDE"""

ORDERS = patterns({
    "stay": """(stay|wait|remain|stop) (right |)(here|there|where you are); (don't|do not) (move|go anywhere)
        (stay put|stand still|hold still|keep still|sit tight); (stop|halt|freeze|wait|stay)(!|); stand by
        hold (your |this |)position; (no need to|you don't have to) (move|go anywhere); do nothing
        (this spot|right here|here) is (fine|good|perfect); (just |)(hang on|pause|wait) (a moment|for a bit)""",
    "front": """(go|move|step|walk) (forward|forwards|ahead|straight)( once| a bit| a little|); advance( one step|)
        take (a|one|a single) step (forward|ahead); (one|a) step (forward|ahead|straight on)
        (forward|straight ahead|straight on)( one step| a bit| please|); (edge|inch|nudge|scoot) (forward|ahead)
        (go|move) to the next (spot|point) (ahead|in front of you); (can|could) you (move|step) forward( a little|)?
        a (little|bit|touch) (further|farther) (forward|ahead); (go|walk) straight (for |)one step and stop""",
    "left": _STEP.replace("SIDE", "left"),
    "right": _STEP.replace("SIDE", "right"),
    "behind": """(go|move|step|walk) (backward|backwards)( once| a bit| a little|); back up( a bit| one step|)
        turn (around|round) and (take (a|one) step|move once|go one step); (reverse|retreat)( a little| one step|)
        (go|move) to the (spot|point) (just |right |)behind you; (one|a) step backwards; turn (around|round)
        (do a 180|do a u-turn|about face|spin around) and (step forward|take a step); take (a|one) step backwards
        (can|could) you (back up|move backwards) a (bit|little)?""",
    "two_front": """(go|move|walk|head) (forward|ahead|straight) (two|2) (steps|moves|spots); advance (two|2) steps
        take (two|2|a couple of) steps (forward|ahead|straight on); (two|2) (steps|paces) (forward|ahead)
        (go|move|step) (forward|straight) twice; forward(,| and) (then |)forward again; (forward|straight) (x2|twice)
        (step|go) forward, then (once more|one more step|do it again); walk straight and stop after (two|2) steps
        (can|could) you (go|move) (two|a couple of) steps (ahead|forward)?""",
    "leave": """(leave|exit|get out of|walk out of|step out of) (this|the) room( and (stop|wait)|); (get|step) out
        (get|take) (me|us) out of (here|this room); (let's|time to) (leave|get out of) this room; out of this room
        (go|move) (to|into) (another|a different|any other) room; (wait|stand|stop) (just |)outside (this|the) room
        i (don't want to be|can't stay|am done) in this room; anywhere but this room; find the way out of this room""",
    "up": """(go|head|walk|come|run) (upstairs|up the stairs)( and (stop|wait)|); climb the (stairs|staircase|steps)
        take the (stairs|staircase|steps) up; (go|get|take me) (up |)to the (upper|top) (floor|level|storey)
        (go|move) up (a|one) (floor|level|flight); upstairs( please|); (let's see|show me) (what's |)upstairs
        (wait|stop|meet me) at the top of the (stairs|staircase); find the stairs and (go up|climb them|ascend)
        i (want|need) to (go|get|be) (upstairs|on the floor above)""",
    "down": """(go|head|walk|come|run) (downstairs|down the stairs)( and (stop|wait)|); descend the (stairs|steps)
        take the (stairs|staircase|steps) down; (go|get|take me) (down |)to the (ground|lower|bottom) (floor|level)
        (go|move) down (a|one) (floor|level|flight); downstairs( please|); (let's see|show me) (what's |)downstairs
        (wait|stop|meet me) at the (bottom|foot) of the (stairs|staircase); find the stairs and (go down|descend)
        i (want|need) to (go|get|be) (downstairs|on the floor below)""",
    "hall_end": """(go|walk|head) to the (far |other |very |)end of the (hall|hallway|corridor|passage)
        (go|walk) all the way (down|along) the (hall|hallway|corridor); (far |other |)end of the (hall|corridor)
        follow the (hall|hallway|corridor) (to its end|to the end|until it ends|as far as it goes)
        (wait|stop|meet me) at the (far|opposite|other) end of the (hall|hallway|corridor)
        walk the (whole|full|entire) length of the (hall|corridor); (see|show me) what's at the end of the hallway
        (keep going|continue|carry on) (down|along) the (hall|corridor) (until|till) you can't go any further""",
    "door_front": """(go|walk|head|step|pass) through the (door|doorway|opening) (ahead|in front of you)( and stop|)
        (take|use|try) the (door|doorway) (straight ahead|facing you); (go|walk) straight through the (door|doorway)
        (enter|go into|step into) the room (ahead|straight ahead|in front of you); straight on into the next room
        (see|show me|check) what's (through|behind|beyond) the door (ahead|in front of us)
        there's a (door|doorway) (ahead|in front of you)(,|.) (go through|take it|wait just inside)
        (exit|leave) (by|via|through) the door you're facing; (the |)door ahead(, go through it|, go in)""",
    "door_left": _DOOR.replace("SIDE", "left"),
    "door_right": _DOOR.replace("SIDE", "right"),
    "door_behind": """(go|walk|head|step|pass) through the (door|doorway|opening) behind you( and stop|)
        (take|use|try) the (door|doorway) (behind you|at your back); (enter|go into|step into) the room behind you
        turn (around|round) and (go|walk|step) (through the (door|doorway)|into the next room)
        (see|show me|check) what's through the door behind (us|you); (the |)door behind you(, go through it|, go in)
        there's a (door|doorway) behind you(,|.) (go through|take it|wait just inside)
        (exit|leave) (by|via|through) the door behind you; (do a 180|about face) and take the door""",
})  # fmt: skip

# Noun phrases without the leading article.
RELATIONS = patterns({
    "other": """other {}; other {}(, not this one|, not the one we're in); {} (that |)(we're|you're|i'm) not in
        {} (other than|besides|apart from) this one; {} that isn't this one; (different|second) {}(| from this one)
        {}, (but |)not this one""",
    "nearest": """(nearest|closest) {}; {} (nearest|closest) to (you|us|me|here); (nearest|closest) {} you can find
        {} that's (quickest|easiest) to (reach|get to); {} (the fewest steps|the shortest walk) away""",
    "farthest": """(farthest|furthest) {}; {} (farthest|furthest) (from (here|you|us|me)|away); most (distant|remote) {}
        {} that's the longest walk (away|from here); (far|farther|further) {}""",
    "next_to": """{0} (right |)(next to|beside|by) the {1}; {0} (adjoining|adjacent to|neighbouring|alongside) the {1}
        {0} next door to the {1}; {0} that (shares a wall with|borders|adjoins) the {1}
        {0} (that's|which is) (just |right |)(next to|beside) the {1}; {0} next to the {1}; {0} next to the {1}""",
    "nearest_to": """{0} (nearest|closest to|nearest to|nearer|closer to|near|by|close to) the {1}
        {0} (that's|is|which is) (nearest|closest to|nearer) the {1}""",
    "farthest_from": """{0} (farthest|furthest|far|further|furthest away) from the {1}
        {0} (that's|is) (farthest|furthest) from the {1}; {0} at the (other|opposite) end of the hall from the {1}""",
    "stairs": """{} (right |)at the END of the stairs; {} (by|next to|near) the END of the (stairs|staircase)""",
    "hall_end": """{} at the (far |very |)end of the (hall|hallway|corridor)""",
    "opposite": """{0} (directly |right |)(opposite|across from) the {1}; {0} facing the {1}
        {0} across the (hall|hallway|corridor) from the {1}; {0} (that's|which is) (just |)opposite the {1}
        {0} on the (other|opposite) side of the (hall|corridor) from the {1}""",
    "behind": """{0} (behind|beyond|past) the {1}; {0} (just |)(off|through|attached to|connected to|outside) the {1}
        {0} at the back of the {1}
        {0} (that |)you (reach|get to|enter) (through|via|from) the {1}; {0} that (opens|leads) off the {1}
        {0} on the (far|other) side of the {1}""",
    "without": """{0} without (a|the) {1}; {0} with no {1}( in it|); {0} (that|which) (has no|doesn't have a) {1}
        {0} (that lacks|lacking|that's missing) a {1}; {0} where there (is no|isn't a) {1}""",
    "thing_by": """{0} (right |)(next to|beside|by|near) the {1}; {0} (close|closest|nearest) to the {1}
        {0} (that's|which is|that stands) (beside|next to|near) the {1}; {0} (alongside|over by) the {1}
        {0} with the {1} (next to|beside|on) it; {0} (on|above|under|over|in front of|behind|and) the {1}""",
    "between": """{0} (in |)between the {1} and the {2}; {0} that (links|connects|joins) the {1} (and|to|with) the {2}
        {0} (that's|which is|that lies) between the {1} and (the |){2}; {0} on the way from the {1} to the {2}""",
    "next_door": """{} next door; (next|neighbouring|adjoining|adjacent) {}; {} (next to|beside|adjoining) this one
        {} on the other side of (the|this) wall""",
    "far_end": """(far|other|opposite) (end|side|corner) of (this|the) (room|room|{})""",
})  # fmt: skip

BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('2');
CREATE TABLE results (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	name VARCHAR NOT NULL, 
	dataset VARCHAR NOT NULL, 
	split VARCHAR NOT NULL, 
	episodes INTEGER NOT NULL, 
	missing INTEGER NOT NULL, 
	metrics JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "results" VALUES('86edc07c20a3495885fed654f03c481e','2027-01-02 19:27:47.683612','mine.json','demo','val_unseen',1,359,'{"episodes": 1, "tl": 11.207737973711325, "ne": 0.0, "sr": 100.0, "osr": 100.0, "spl": 100.0, "ndtw": 100.0, "sdtw": 100.0}');
CREATE TABLE run (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	building VARCHAR NOT NULL, 
	instruction VARCHAR NOT NULL, 
	start VARCHAR NOT NULL, 
	heading_rad FLOAT NOT NULL, 
	max_steps INTEGER NOT NULL, 
	dataset VARCHAR, 
	split VARCHAR, 
	episode VARCHAR, checkpoint VARCHAR, visitor VARCHAR, ending VARCHAR, step_count INTEGER DEFAULT '0' NOT NULL, guided BOOLEAN DEFAULT 0 NOT NULL, success BOOLEAN, error_m FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "run" VALUES('b8639416792f579708c181674588b2e5','2027-01-02 19:27:47.338538','alder','Make a left and go down the corridor. Walk towards the painting, turn to your right and walk forward. Enter the restroom, turn right, then stop in front of the towel.','v05',2.481,30,'demo','val_unseen','alder_0','lite',NULL,'stopped',9,0,1,0.0);
INSERT INTO "run" VALUES('6e57af8b5758194aba919389fd41c623','2027-01-02 19:27:47.612895','alder','Go to the kitchen.','v01',4.7,30,NULL,NULL,NULL,'lite',NULL,NULL,1,1,NULL,NULL);
INSERT INTO "run" VALUES('b12254092bf92da190865f687ccb5a91','2027-01-02 19:27:47.636672','flat','Geh in die Küche.','hall',0.0,30,NULL,NULL,NULL,'lite',NULL,NULL,1,1,NULL,NULL);
CREATE TABLE step (
	run_id VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	answer JSON NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES run (id)
);
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',0,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 0, "viewpoint": "v05", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v04", "path": ["v05", "v04"], "heading": 1.5707963267948966}, "overridden": false, "candidates": [{"viewpoint": "v04", "direction": "left", "probability": 0.9685615301132202}, {"viewpoint": "v11", "direction": "right", "probability": 0.003703830763697624}, {"viewpoint": "v15", "direction": "behind", "probability": 0.027734434232115746}], "stop_probability": 1.8004745072630612e-07, "reasoning": {"text": "I should go to an observation with [entryway, rug, mirror] to the left of me.", "landmarks": ["entryway", "rug", "mirror"], "direction": "left"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',1,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 1, "viewpoint": "v04", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v07", "path": ["v04", "v07"], "heading": 0.12435499454676144}, "overridden": false, "candidates": [{"viewpoint": "v22", "direction": "right", "probability": 0.11558894068002701}, {"viewpoint": "v07", "direction": "left", "probability": 0.6458662152290344}, {"viewpoint": "v09", "direction": "front", "probability": 0.14896297454833984}, {"viewpoint": "v02", "direction": "right", "probability": 0.0895383432507515}, {"viewpoint": "v11", "direction": "behind", "probability": 3.090791869908571e-05}, {"viewpoint": "v15", "direction": "behind", "probability": 1.2446373148122802e-05}], "stop_probability": 2.0000729250568838e-07, "reasoning": {"text": "I should go to an observation with [hallway, archway, doorway] to the left of me.", "landmarks": ["hallway", "archway", "doorway"], "direction": "left"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',2,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 2, "viewpoint": "v07", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v08", "path": ["v07", "v08"], "heading": 0.12435499454676144}, "overridden": false, "candidates": [{"viewpoint": "v08", "direction": "front", "probability": 0.5776048302650452}, {"viewpoint": "v22", "direction": "behind", "probability": 0.18351714313030243}, {"viewpoint": "v09", "direction": "behind", "probability": 0.05695922672748566}, {"viewpoint": "v02", "direction": "behind", "probability": 0.1817828118801117}, {"viewpoint": "v11", "direction": "behind", "probability": 0.00013494674931280315}], "stop_probability": 1.125435005633335e-06, "reasoning": {"text": "I should go to an observation with [armchair, chair, couch] in front of me.", "landmarks": ["armchair", "chair", "couch"], "direction": "front"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',3,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 3, "viewpoint": "v08", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v22", "path": ["v08", "v07", "v04", "v22"], "heading": 2.976443976175166}, "overridden": false, "candidates": [{"viewpoint": "v10", "direction": "front", "probability": 0.2596046030521393}, {"viewpoint": "v22", "direction": "behind", "probability": 0.31739723682403564}, {"viewpoint": "v09", "direction": "behind", "probability": 0.1381813883781433}, {"viewpoint": "v02", "direction": "behind", "probability": 0.2846859395503998}, {"viewpoint": "v11", "direction": "behind", "probability": 0.00012715360207948834}], "stop_probability": 3.7150389289308805e-06, "reasoning": {"text": "I should go to an observation with [column, hallway, archway] behind me.", "landmarks": ["column", "hallway", "archway"], "direction": "behind"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',4,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 4, "viewpoint": "v22", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v02", "path": ["v22", "v02"], "heading": 3.30674133100442}, "overridden": false, "candidates": [{"viewpoint": "v02", "direction": "front", "probability": 0.8004979491233826}, {"viewpoint": "v09", "direction": "behind", "probability": 0.1275993138551712}, {"viewpoint": "v11", "direction": "behind", "probability": 0.000258584797848016}, {"viewpoint": "v15", "direction": "behind", "probability": 0.00021115726849529892}, {"viewpoint": "v10", "direction": "behind", "probability": 0.07143059372901917}], "stop_probability": 2.4201681299018674e-06, "reasoning": {"text": "I should go to an observation with [hallway, archway, doorway] in front of me.", "landmarks": ["hallway", "archway", "doorway"], "direction": "front"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',5,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 5, "viewpoint": "v02", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v03", "path": ["v02", "v03"], "heading": 3.141592653589793}, "overridden": false, "candidates": [{"viewpoint": "v03", "direction": "front", "probability": 0.5465400218963623}, {"viewpoint": "v01", "direction": "left", "probability": 0.0005053615313954651}, {"viewpoint": "v09", "direction": "behind", "probability": 0.2757900059223175}, {"viewpoint": "v11", "direction": "behind", "probability": 0.000221493755816482}, {"viewpoint": "v15", "direction": "behind", "probability": 0.00017849757568910718}, {"viewpoint": "v10", "direction": "behind", "probability": 0.17675790190696716}], "stop_probability": 6.677900728391251e-06, "reasoning": {"text": "I should go to an observation with [entryway, doorway, hallway] in front of me.", "landmarks": ["entryway", "doorway", "hallway"], "direction": "front"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',6,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 6, "viewpoint": "v03", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v13", "path": ["v03", "v13"], "heading": 3.141592653589793}, "overridden": false, "candidates": [{"viewpoint": "v06", "direction": "right", "probability": 0.022716457024216652}, {"viewpoint": "v14", "direction": "left", "probability": 0.002348173875361681}, {"viewpoint": "v13", "direction": "front", "probability": 0.9029268026351929}, {"viewpoint": "v01", "direction": "behind", "probability": 0.0008023669361136854}, {"viewpoint": "v09", "direction": "behind", "probability": 0.07098043709993362}, {"viewpoint": "v11", "direction": "behind", "probability": 7.672692299820483e-05}, {"viewpoint": "v15", "direction": "behind", "probability": 7.45759389246814e-05}], "stop_probability": 7.445945811923593e-05, "reasoning": {"text": "I should go to an observation with [bathroom, shower, door] in front of me.", "landmarks": ["bathroom", "shower", "door"], "direction": "front"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',7,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 7, "viewpoint": "v13", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v21", "path": ["v13", "v21"], "heading": 4.171969480114106}, "overridden": false, "candidates": [{"viewpoint": "v21", "direction": "right", "probability": 0.9691680669784546}, {"viewpoint": "v06", "direction": "behind", "probability": 0.00033995305420830846}, {"viewpoint": "v14", "direction": "behind", "probability": 0.00033333568717353046}, {"viewpoint": "v01", "direction": "behind", "probability": 7.195345096988603e-05}, {"viewpoint": "v09", "direction": "behind", "probability": 0.006835408043116331}], "stop_probability": 0.023251250386238098, "reasoning": {"text": "I should go to an observation with [bathroom, toilet, vanity] to the right of me.", "landmarks": ["bathroom", "toilet", "vanity"], "direction": "right"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b8639416792f579708c181674588b2e5',8,'{"run_id": "b8639416792f579708c181674588b2e5", "step": 8, "viewpoint": "v21", "done": true, "outcome": "stopped", "action": {"type": "stop", "viewpoint": "v21", "path": ["v21"], "heading": 4.171969480114106}, "overridden": false, "candidates": [{"viewpoint": "v06", "direction": "behind", "probability": 0.0015202104113996029}, {"viewpoint": "v14", "direction": "behind", "probability": 0.002190975472331047}, {"viewpoint": "v01", "direction": "behind", "probability": 0.0006325834547169507}, {"viewpoint": "v09", "direction": "behind", "probability": 0.008953453041613102}], "stop_probability": 0.9867027997970581, "reasoning": {"text": "I should stop here, since what I see matches the goal.", "landmarks": [], "direction": null}, "metrics": {"tl": 19.311376987158983, "ne": 0.0, "sr": 100.0, "osr": 100.0, "spl": 58.03696950851233, "ndtw": 58.72022199268405, "sdtw": 58.72022199268405}, "gave_up": false}');
INSERT INTO "step" VALUES('6e57af8b5758194aba919389fd41c623',0,'{"run_id": "6e57af8b5758194aba919389fd41c623", "step": 0, "viewpoint": "v01", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "v02", "path": ["v01", "v02"], "heading": 4.612720327893528}, "overridden": true, "candidates": [{"viewpoint": "v02", "direction": "front", "probability": 0.9999698400497437}], "stop_probability": 3.015901347680483e-05, "reasoning": {"text": "I should go to an observation with [entryway, rug, desk] in front of me.", "landmarks": ["entryway", "rug", "desk"], "direction": "front"}, "metrics": null, "gave_up": false}');
INSERT INTO "step" VALUES('b12254092bf92da190865f687ccb5a91',0,'{"run_id": "b12254092bf92da190865f687ccb5a91", "step": 0, "viewpoint": "hall", "done": false, "outcome": null, "action": {"type": "move", "viewpoint": "kitchen", "path": ["hall", "kitchen"], "heading": 0.0}, "overridden": true, "candidates": [{"viewpoint": "kitchen", "direction": "front", "probability": 0.9774379730224609}], "stop_probability": 0.02256203442811966, "reasoning": {"text": "I should go to an observation with [shelf, bench, coffee table] in front of me.", "landmarks": ["shelf", "bench", "coffee table"], "direction": "front"}, "metrics": null, "gave_up": false}');
CREATE TABLE trajectory (
	results_id VARCHAR NOT NULL, 
	episode VARCHAR NOT NULL, 
	path JSON NOT NULL, 
	metrics JSON, 
	PRIMARY KEY (results_id, episode), 
	FOREIGN KEY(results_id) REFERENCES results (id)
);
INSERT INTO "trajectory" VALUES('86edc07c20a3495885fed654f03c481e','alder_0','["v05", "v04", "v02", "v03", "v13", "v21"]','{"tl": 11.207737973711325, "ne": 0, "sr": 100.0, "osr": 100.0, "spl": 100.0, "ndtw": 100.0, "sdtw": 100.0}');
CREATE INDEX ix_run_created_at ON run (created_at);
CREATE INDEX ix_run_visitor ON run (visitor);
CREATE INDEX ix_run_episode ON run (episode, dataset, split);
CREATE INDEX ix_results_created_at ON results (created_at);
COMMIT;

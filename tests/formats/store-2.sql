BEGIN TRANSACTION;
CREATE TABLE adoptions (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  path TEXT NOT NULL,
  part TEXT NOT NULL,
  seen TEXT NOT NULL -- JSON
);
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  card TEXT NOT NULL,
  seat TEXT NOT NULL,
  agent TEXT NOT NULL,
  began_at DOUBLE PRECISION NOT NULL,
  ended_at DOUBLE PRECISION,
  outcome TEXT,
  reason TEXT NOT NULL,
  retry_at DOUBLE PRECISION, -- The end of the card's back-off. Only a card's last attempt has one.
  gave_up INTEGER NOT NULL,
  tokens BIGINT,
  cost DOUBLE PRECISION,
  currency TEXT
);
CREATE TABLE blockers (blocker TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (blocker, card));
INSERT INTO "blockers" VALUES('m1','m2');
CREATE TABLE cards (
  id TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  fields TEXT NOT NULL, -- JSON
  source TEXT NOT NULL,
  position BIGINT NOT NULL,
  missing INTEGER NOT NULL,
  digest TEXT, -- of the record's text in the task file
  lane TEXT NOT NULL,
  holder INTEGER,
  leased INTEGER NOT NULL,
  rev INTEGER NOT NULL,
  created_at DOUBLE PRECISION NOT NULL,
  moved_at DOUBLE PRECISION NOT NULL,
  written_at DOUBLE PRECISION NOT NULL,
  offered_at DOUBLE PRECISION,
  landed_at DOUBLE PRECISION,
  done_by TEXT,
  note_count INTEGER NOT NULL,
  lost_leases INTEGER NOT NULL,
  ousted TEXT, -- JSON
  contract TEXT, -- JSON
  contract_rev INTEGER NOT NULL,
  approval TEXT, -- JSON
  review TEXT, -- JSON
  block TEXT, -- JSON
  work TEXT, -- JSON
  -- The rest follows from the columns above, and is stored so that indexes can answer.
  waits_on TEXT, -- JSON
  unknown_blockers TEXT, -- JSON
  cycle TEXT, -- JSON
  stage TEXT NOT NULL,
  sort_key TEXT NOT NULL,
  pool TEXT,
  watched INTEGER NOT NULL,
  description TEXT -- last, so that reading the others never crosses a long one
, unrecorded INTEGER, returned INTEGER, part_revs TEXT, blocked_on TEXT, came_back INTEGER, found_in TEXT, parent TEXT, inherited TEXT, orphan INTEGER NOT NULL DEFAULT 0, open_children INTEGER NOT NULL DEFAULT 0, landed_children INTEGER NOT NULL DEFAULT 0, hurried TEXT);
INSERT INTO "cards" VALUES('m1','From the file','{"priority":"high"}','file',562949953486848,0,'8e4f9bf71f475da68b475903','execute',2,1,2,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,'{"worktree":"/srv/beacon","branch":"main","base":"main","by":2,"left":false,"home":true}',NULL,NULL,NULL,'execute','021 2000000010000',NULL,1,NULL,NULL,NULL,'{"holder":2,"lane":2}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('m2','A task','{"blocked_by":["m1"]}','file',562949953552384,0,'d03a25ea1f3802bf37041d6e','backlog',NULL,0,1,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,NULL,'["m1"]',NULL,NULL,'waiting','04 2000000020000',NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('1','In review','{}','board',1125899906842625,0,NULL,'review',2,0,6,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,1,0,NULL,'{"goal":"Split it","acceptance":"Three jobs","scope_out":"The UI","verify":"true","rejected":null}',6,'{"member":1,"by":"lead","at":1800000000.0}',NULL,NULL,'{"worktree":"/srv/beacon","branch":"main","base":"main","by":2,"left":false,"home":true}',NULL,NULL,NULL,'review','05 4000000000001',NULL,1,'Déjà vu
in two lines',NULL,NULL,'{"holder":2,"lane":6,"acceptance":3,"goal":3,"scope_out":3,"verify":3,"approval":4,"work":6}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('2','Not landed','{}','board',1125899906842626,0,NULL,'done',NULL,0,3,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,'billing-core',0,0,NULL,NULL,3,NULL,NULL,NULL,'{"worktree":"/srv/billing","branch":"billing","base":"main","by":3,"left":true,"home":false,"start":"2391683fa63b5b5925598cf89791fa224e85fa1f","at":1800000000.0,"returned":null,"stacked_on":[],"carries":[],"commit":"d011c203cc47f73aa57cecb769262584f34371ec","tip":"d011c203cc47f73aa57cecb769262584f34371ec"}',NULL,NULL,NULL,'unlanded','15 4000000000002',NULL,0,'Déjà vu
in two lines',NULL,NULL,'{"holder":3,"lane":3,"work":3}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('3','Handed over','{}','board',1125899906842627,0,NULL,'plan',3,0,2,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,1,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'plan','05 4000000000003',NULL,1,'Déjà vu
in two lines',NULL,NULL,'{"holder":2,"lane":2}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('4','Blocked','{}','board',1125899906842628,0,NULL,'blocked',NULL,0,2,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,1,0,NULL,NULL,0,NULL,NULL,'{"kind":"decision","note":"which currency?","by":"lead","lane":"backlog","parked":false}',NULL,NULL,NULL,NULL,'blocked','05 4000000000004',NULL,1,'Déjà vu
in two lines',NULL,NULL,'{"block":2,"lane":2}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "cards" VALUES('5','Dropped','{}','board',1125899906842629,0,NULL,'dropped',NULL,0,2,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'hidden','05 4000000000005',NULL,0,'Déjà vu
in two lines',NULL,NULL,'{"lane":2}',NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
CREATE TABLE chatter (
  sender INTEGER NOT NULL,
  recipient INTEGER NOT NULL,
  wakes INTEGER NOT NULL,
  at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (sender, recipient)
);
INSERT INTO "chatter" VALUES(2,3,1,1800000000.0);
CREATE TABLE commits (id TEXT PRIMARY KEY, card TEXT NOT NULL, mark TEXT NOT NULL, state TEXT NOT NULL);
INSERT INTO "commits" VALUES('d011c203cc47f73aa57cecb769262584f34371ec','2','580e103eafce076a1f7c1b7e','open');
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  at DOUBLE PRECISION NOT NULL,
  actor TEXT,
  kind TEXT NOT NULL,
  card TEXT,
  detail TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,1800000000.0,NULL,'listed','m1','From the file');
INSERT INTO "events" VALUES(2,1800000000.0,NULL,'listed','m2','A task');
INSERT INTO "events" VALUES(3,1800000000.0,'lead','joined',NULL,'');
INSERT INTO "events" VALUES(4,1800000000.0,'api-core','joined',NULL,'');
INSERT INTO "events" VALUES(5,1800000000.0,'billing-core','joined',NULL,'');
INSERT INTO "events" VALUES(6,1800000000.0,'lead','added','1','In review');
INSERT INTO "events" VALUES(7,1800000000.0,'lead','added','2','Not landed');
INSERT INTO "events" VALUES(8,1800000000.0,'lead','added','3','Handed over');
INSERT INTO "events" VALUES(9,1800000000.0,'lead','added','4','Blocked');
INSERT INTO "events" VALUES(10,1800000000.0,'lead','added','5','Dropped');
INSERT INTO "events" VALUES(11,1800000000.0,'api-core','claimed','1','');
INSERT INTO "events" VALUES(12,1800000000.0,'api-core','contracted','1','goal, acceptance, scope-out, verify');
INSERT INTO "events" VALUES(13,1800000000.0,'lead','approved','1','');
INSERT INTO "events" VALUES(14,1800000000.0,'api-core','started','1','');
INSERT INTO "events" VALUES(15,1800000000.0,'api-core','submitted','1','three jobs now');
INSERT INTO "events" VALUES(16,1800000000.0,'billing-core','claimed','2','');
INSERT INTO "events" VALUES(17,1800000000.0,'billing-core','done','2','');
INSERT INTO "events" VALUES(18,1800000000.0,'lead','assigned','3','to billing-core: start with the tests');
INSERT INTO "events" VALUES(19,1800000000.0,'lead','blocked','4','decision: which currency?');
INSERT INTO "events" VALUES(20,1800000000.0,'lead','dropped','5','');
INSERT INTO "events" VALUES(21,1800000000.0,'api-core','pulled','m1','');
INSERT INTO "events" VALUES(22,1800000000.0,'api-core','held',NULL,'src/api');
INSERT INTO "events" VALUES(23,1800000000.0,'api-core','asked',NULL,'billing-core');
CREATE TABLE facts (id TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('format','2');
INSERT INTO "facts" VALUES('home','{"path":"/srv/beacon","machine":"box","chosen":false,"clone":null}');
INSERT INTO "facts" VALUES('settings','{"seats":{},"project":"beacon","session":"beacon","without_effect":[],"source":"file","path":".agents/tasks.yaml"}');
INSERT INTO "facts" VALUES('team file','{"fault":null,"branch":"main","stamp":"2195909 102 1799081039848690611 1799081039848690611","digest":"8fc5062e2e33b7a238d646e094ac6e7f533034a6ea15e6dcdc303253cc43cce0"}');
INSERT INTO "facts" VALUES('counters','{"rev":23,"in ready":0,"in waiting":1,"event":23,"clock":1800000000,"member":3,"pruned at":1800000000,"card":5,"position":5,"in plan":1,"mail":6,"in execute":1,"note":3,"in review":1,"in unlanded":1,"in blocked":1,"in hidden":1}');
INSERT INTO "facts" VALUES('task file','{"branch":"main","edited_on":[],"stash":"refs/stash [None, None, None, None]","numbered":false,"renamed":{}}');
INSERT INTO "facts" VALUES('source','{"problems":[],"stamp":"2196016 115 1799081039848922848 1799081039848922848","digest":"6be0e3ff47acecd826a97c2faf6ff3116f6b81eb3d95f270c5f49b173d24dee0"}');
INSERT INTO "facts" VALUES('cycles','[]');
INSERT INTO "facts" VALUES('started','{"machine here":1799067733,"store":0}');
INSERT INTO "facts" VALUES('base','"main"');
INSERT INTO "facts" VALUES('landing','{"bases":{"main":{"stamp":"main [''2391683fa63b5b5925598cf89791fa224e85fa1f'', None, None, None]","tip":"2391683fa63b5b5925598cf89791fa224e85fa1f"}},"branches":{"billing":"billing [''d011c203cc47f73aa57cecb769262584f34371ec'', None, None, None]"},"setting":null}');
CREATE TABLE holds (id TEXT PRIMARY KEY, member INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL, path_key TEXT, any_case INTEGER, card TEXT);
INSERT INTO "holds" VALUES('src/api',2,1800000000.0,'src/api',NULL,'m1');
CREATE TABLE identities (id TEXT PRIMARY KEY, member INTEGER NOT NULL);
INSERT INTO "identities" VALUES('owner',0);
INSERT INTO "identities" VALUES('lead',1);
INSERT INTO "identities" VALUES('api-core',2);
INSERT INTO "identities" VALUES('billing-core',3);
CREATE TABLE links (
  id TEXT PRIMARY KEY,
  member INTEGER NOT NULL,
  transient INTEGER NOT NULL,
  listening TEXT NOT NULL,
  wake_rank INTEGER NOT NULL,
  rings INTEGER NOT NULL,
  changes INTEGER NOT NULL,
  beat_at DOUBLE PRECISION NOT NULL
, busy INTEGER NOT NULL DEFAULT 0);
CREATE TABLE mail (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  sender INTEGER,
  recipient INTEGER NOT NULL,
  card TEXT,
  re INTEGER,
  at DOUBLE PRECISION NOT NULL,
  shown_at DOUBLE PRECISION,
  read_at DOUBLE PRECISION,
  open INTEGER NOT NULL, -- an ask with no answer yet
  passing INTEGER NOT NULL, -- it means nothing once its card has changed hands
  wakes INTEGER NOT NULL, -- how many more wakes it may cause
  wake_at DOUBLE PRECISION, -- when the next of them is owed
  expires_at DOUBLE PRECISION,
  text TEXT NOT NULL
, in_context INTEGER NOT NULL DEFAULT 0, withdrawn INTEGER);
INSERT INTO "mail" VALUES(1,'event',2,1,'1',NULL,1800000000.0,NULL,1800000000.0,0,1,4,NULL,1800086400.0,'#1 (In review) has a contract to approve; `team show 1` has it.',0,1);
INSERT INTO "mail" VALUES(2,'event',1,2,'1',NULL,1800000000.0,NULL,1800000000.0,0,1,4,NULL,1800086400.0,'The contract of #1 is approved: `team start 1`.',0,1);
INSERT INTO "mail" VALUES(3,'event',2,1,'1',NULL,1800000000.0,NULL,NULL,0,1,4,0.0,1800604800.0,'#1 (In review) awaits review: `team review 1`. three jobs now',0,NULL);
INSERT INTO "mail" VALUES(4,'event',3,1,'2',NULL,1800000000.0,NULL,NULL,0,1,4,0.0,1800604800.0,'#2 (Not landed) is done, and `team land` lands it.',0,NULL);
INSERT INTO "mail" VALUES(5,'handoff',1,3,'3',NULL,1800000000.0,NULL,NULL,0,1,4,0.0,NULL,'start with the tests',0,NULL);
INSERT INTO "mail" VALUES(6,'ask',2,3,NULL,NULL,1800000000.0,NULL,NULL,1,0,4,0.0,NULL,'what is left?',0,NULL);
CREATE TABLE members (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  name_key TEXT NOT NULL UNIQUE,
  joined INTEGER NOT NULL,
  pane TEXT,
  called_at DOUBLE PRECISION NOT NULL,
  seen_at DOUBLE PRECISION NOT NULL,
  gone_at DOUBLE PRECISION,
  paused_until DOUBLE PRECISION,
  busy INTEGER NOT NULL,
  planning_until DOUBLE PRECISION, -- its agent host is in plan mode
  unread INTEGER NOT NULL,
  idle TEXT,
  nudged TEXT,
  released TEXT
, nudged_at DOUBLE PRECISION, trouble TEXT, trouble_text TEXT, trouble_at DOUBLE PRECISION, tmux_pane INTEGER, reminded INTEGER, end_known INTEGER);
INSERT INTO "members" VALUES(0,'owner','owner',1,NULL,0.0,0.0,NULL,NULL,0,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "members" VALUES(1,'lead','lead',1,NULL,1800000000.0,1800000000.0,NULL,NULL,0,NULL,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "members" VALUES(2,'api-core','api-core',1,NULL,1800000000.0,1800000000.0,NULL,NULL,0,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "members" VALUES(3,'billing-core','billing-core',1,NULL,1800000000.0,1800000000.0,NULL,NULL,0,NULL,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  card TEXT NOT NULL,
  author TEXT,
  at DOUBLE PRECISION NOT NULL,
  text TEXT NOT NULL
);
INSERT INTO "notes" VALUES(1,'1','api-core',1800000000.0,'three jobs now');
INSERT INTO "notes" VALUES(2,'3','lead',1800000000.0,'start with the tests');
INSERT INTO "notes" VALUES(3,'4','lead',1800000000.0,'which currency?');
CREATE TABLE pauses (
  id INTEGER PRIMARY KEY,
  member TEXT NOT NULL,
  began_at DOUBLE PRECISION NOT NULL,
  ends_at DOUBLE PRECISION NOT NULL,
  reason TEXT NOT NULL
);
CREATE TABLE replies (id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL);
INSERT INTO "replies" VALUES('1 In review',1800000000.0,'["add", {"description": "D\u00e9j\u00e0 vu\nin two lines", "key": "In review", "title": "In review"}]','{"card":{"id":"1","title":"In review","lane":"backlog","holder":null,"priority":null,"waits_on":[],"children":null,"missing":false,"landed":false,"lease_until":null,"offered_at":null,"moved_at":"2027-01-15T08:00:00.000Z","rev":1,"gated":false,"block":null,"assignee":null,"milestone":null,"deadline":null,"url":null,"parent":null,"labels":[],"blocked_by":[],"repos":[],"needs":[],"description":"Déjà vu\nin two lines","status":"open","source":"board","found_in":null,"contract":null,"approval":null,"review":null,"work":null,"done_by":null,"landed_at":null,"notes":[],"note_count":0}}');
INSERT INTO "replies" VALUES('1 Not landed',1800000000.0,'["add", {"description": "D\u00e9j\u00e0 vu\nin two lines", "key": "Not landed", "title": "Not landed"}]','{"card":{"id":"2","title":"Not landed","lane":"backlog","holder":null,"priority":null,"waits_on":[],"children":null,"missing":false,"landed":false,"lease_until":null,"offered_at":null,"moved_at":"2027-01-15T08:00:00.000Z","rev":1,"gated":false,"block":null,"assignee":null,"milestone":null,"deadline":null,"url":null,"parent":null,"labels":[],"blocked_by":[],"repos":[],"needs":[],"description":"Déjà vu\nin two lines","status":"open","source":"board","found_in":null,"contract":null,"approval":null,"review":null,"work":null,"done_by":null,"landed_at":null,"notes":[],"note_count":0}}');
INSERT INTO "replies" VALUES('1 Handed over',1800000000.0,'["add", {"description": "D\u00e9j\u00e0 vu\nin two lines", "key": "Handed over", "title": "Handed over"}]','{"card":{"id":"3","title":"Handed over","lane":"backlog","holder":null,"priority":null,"waits_on":[],"children":null,"missing":false,"landed":false,"lease_until":null,"offered_at":null,"moved_at":"2027-01-15T08:00:00.000Z","rev":1,"gated":false,"block":null,"assignee":null,"milestone":null,"deadline":null,"url":null,"parent":null,"labels":[],"blocked_by":[],"repos":[],"needs":[],"description":"Déjà vu\nin two lines","status":"open","source":"board","found_in":null,"contract":null,"approval":null,"review":null,"work":null,"done_by":null,"landed_at":null,"notes":[],"note_count":0}}');
INSERT INTO "replies" VALUES('1 Blocked',1800000000.0,'["add", {"description": "D\u00e9j\u00e0 vu\nin two lines", "key": "Blocked", "title": "Blocked"}]','{"card":{"id":"4","title":"Blocked","lane":"backlog","holder":null,"priority":null,"waits_on":[],"children":null,"missing":false,"landed":false,"lease_until":null,"offered_at":null,"moved_at":"2027-01-15T08:00:00.000Z","rev":1,"gated":false,"block":null,"assignee":null,"milestone":null,"deadline":null,"url":null,"parent":null,"labels":[],"blocked_by":[],"repos":[],"needs":[],"description":"Déjà vu\nin two lines","status":"open","source":"board","found_in":null,"contract":null,"approval":null,"review":null,"work":null,"done_by":null,"landed_at":null,"notes":[],"note_count":0}}');
INSERT INTO "replies" VALUES('1 Dropped',1800000000.0,'["add", {"description": "D\u00e9j\u00e0 vu\nin two lines", "key": "Dropped", "title": "Dropped"}]','{"card":{"id":"5","title":"Dropped","lane":"backlog","holder":null,"priority":null,"waits_on":[],"children":null,"missing":false,"landed":false,"lease_until":null,"offered_at":null,"moved_at":"2027-01-15T08:00:00.000Z","rev":1,"gated":false,"block":null,"assignee":null,"milestone":null,"deadline":null,"url":null,"parent":null,"labels":[],"blocked_by":[],"repos":[],"needs":[],"description":"Déjà vu\nin two lines","status":"open","source":"board","found_in":null,"contract":null,"approval":null,"review":null,"work":null,"done_by":null,"landed_at":null,"notes":[],"note_count":0}}');
CREATE TABLE run_seats (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  outages INTEGER NOT NULL,
  outage TEXT, -- JSON, as are the rest
  stopped TEXT,
  refused TEXT NOT NULL,
  activity TEXT NOT NULL
);
CREATE TABLE signs (sign TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (sign, card));
INSERT INTO "signs" VALUES('branch ''billing''','2');
INSERT INTO "signs" VALUES('commit ''d011c203cc47f73aa57cecb769262584f34371ec''','2');
INSERT INTO "signs" VALUES('asked "2391683fa63b5b5925598cf89791fa224e85fa1f d011c203cc47f73aa57cecb769262584f34371ec 2391683fa63b5b5925598cf89791fa224e85fa1f billing [''d011c203cc47f73aa57cecb769262584f34371ec'', None, None, None]"','2');
INSERT INTO "signs" VALUES('path ''billing.py''','2');
CREATE INDEX members_idle ON members (idle) WHERE idle IS NOT NULL;
CREATE INDEX cards_by_stage ON cards (stage, sort_key);
CREATE INDEX cards_by_pool ON cards (pool, sort_key) WHERE pool IS NOT NULL;
CREATE INDEX cards_by_holder ON cards (holder, sort_key) WHERE holder IS NOT NULL;
CREATE INDEX cards_leased ON cards (holder) WHERE leased = 1;
CREATE INDEX cards_watched ON cards (watched) WHERE watched = 1;
CREATE INDEX blockers_by_card ON blockers (card);
CREATE INDEX notes_by_card ON notes (card, id);
CREATE INDEX events_by_card ON events (card, id) WHERE card IS NOT NULL;
CREATE INDEX mail_unread ON mail (recipient, id) WHERE read_at IS NULL;
CREATE INDEX mail_unread_by_age ON mail (id) WHERE read_at IS NULL;
CREATE INDEX mail_waking ON mail (recipient, wake_at, sender) WHERE wake_at IS NOT NULL;
CREATE INDEX mail_sent ON mail (sender, id);
CREATE INDEX mail_open ON mail (recipient, id) WHERE open = 1;
CREATE INDEX mail_answers ON mail (re) WHERE re IS NOT NULL;
CREATE INDEX mail_passing ON mail (card) WHERE passing = 1 AND read_at IS NULL;
CREATE INDEX mail_expiring ON mail (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX holds_by_member ON holds (member, id);
CREATE INDEX replies_by_age ON replies (at);
CREATE INDEX mail_in_context ON mail (recipient) WHERE in_context = 1 AND read_at IS NULL;
CREATE INDEX mail_read ON mail (recipient, id) WHERE read_at IS NOT NULL;
CREATE INDEX holds_by_key ON holds (path_key);
CREATE INDEX commits_by_card ON commits (card);
CREATE INDEX commits_by_mark ON commits (mark) WHERE state <> 'landed';
CREATE INDEX signs_by_card ON signs (card);
CREATE INDEX cards_unrecorded ON cards (unrecorded) WHERE unrecorded = 1;
CREATE INDEX cards_returned ON cards (holder) WHERE returned = 1;
CREATE INDEX holds_by_card ON holds (card) WHERE card IS NOT NULL;
CREATE INDEX events_outcomes ON events (kind, at)
WHERE kind IN ('done', 'verified', 'landed', 'returned', 'rejected', 'retaken');
CREATE INDEX cards_by_parent ON cards (parent, sort_key) WHERE parent IS NOT NULL;
CREATE INDEX attempts_by_card ON attempts (card, id);
CREATE INDEX attempts_by_age ON attempts (began_at);
CREATE INDEX attempts_open ON attempts (seat) WHERE ended_at IS NULL;
CREATE INDEX attempts_retried ON attempts (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX pauses_by_end ON pauses (ends_at);
COMMIT;

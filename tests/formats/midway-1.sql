BEGIN TRANSACTION;
CREATE TABLE blockers (blocker TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (blocker, card));
INSERT INTO "blockers" VALUES('1','4');
INSERT INTO "blockers" VALUES('2','4');
INSERT INTO "blockers" VALUES('3','4');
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
  place TEXT NOT NULL,
  pool TEXT,
  watched INTEGER NOT NULL,
  search TEXT NOT NULL,
  description TEXT -- last, so that reading the others never crosses a long one
);
INSERT INTO "cards" VALUES('1','Done','{}','board',1125899906842625,0,NULL,'done',NULL,0,3,1.79908126422800540922e+09,1.79908126813156175613e+09,1.79908126813156175613e+09,NULL,NULL,'api',0,0,NULL,NULL,0,NULL,NULL,NULL,'{"worktree":"/srv/beacon/.worktrees/api","branch":"team/api","commit":"2b0f614e07900e91989b6f7b21c0beb14191892a","landed":null}',NULL,NULL,NULL,'unlanded','15 4000000000001',NULL,0,'1 done',NULL);
INSERT INTO "cards" VALUES('2','Begun after it','{}','board',1125899906842626,0,NULL,'execute',1,1,2,1799081264.36273,1.79908126841268563265e+09,1.79908126841268563265e+09,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,'{"worktree":"/srv/beacon/.worktrees/api","branch":"team/api"}',NULL,NULL,NULL,'execute','05 4000000000002',NULL,1,'2 begun after it',NULL);
INSERT INTO "cards" VALUES('3','Begun','{}','board',1125899906842627,0,NULL,'execute',2,1,2,1.79908126461475467681e+09,1.79908126867327690127e+09,1.79908126867327690127e+09,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,'{"worktree":"/srv/beacon/.worktrees/web","branch":"team/web"}',NULL,NULL,NULL,'execute','05 4000000000003',NULL,1,'3 begun',NULL);
INSERT INTO "cards" VALUES('4','Waiting','{"blocked_by":["1","2","3"]}','board',1125899906842628,0,NULL,'backlog',NULL,0,1,1.79908126485471415523e+09,1.79908126485471415523e+09,1.79908126485471415523e+09,NULL,NULL,NULL,0,0,NULL,NULL,0,NULL,NULL,NULL,NULL,'["1","2","3"]',NULL,NULL,'waiting','05 4000000000004',NULL,0,'4 waiting',NULL);
CREATE TABLE chatter (
  sender INTEGER NOT NULL,
  recipient INTEGER NOT NULL,
  wakes INTEGER NOT NULL,
  at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (sender, recipient)
);
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  at DOUBLE PRECISION NOT NULL,
  actor TEXT,
  kind TEXT NOT NULL,
  card TEXT,
  detail TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,1.79908126422800540922e+09,'owner','added','1','Done');
INSERT INTO "events" VALUES(2,1799081264.36273,'owner','added','2','Begun after it');
INSERT INTO "events" VALUES(3,1.79908126461475467681e+09,'owner','added','3','Begun');
INSERT INTO "events" VALUES(4,1.79908126485471415523e+09,'owner','added','4','Waiting');
INSERT INTO "events" VALUES(5,1.79908126578996562959e+09,'owner','seated',NULL,'api');
INSERT INTO "events" VALUES(6,1.79908126578996562959e+09,'owner','seated',NULL,'web');
INSERT INTO "events" VALUES(7,1.79908126745363831523e+09,'api','pulled','1','');
INSERT INTO "events" VALUES(8,1.79908126813156175613e+09,'api','done','1','');
INSERT INTO "events" VALUES(9,1.79908126841268563265e+09,'api','pulled','2','');
INSERT INTO "events" VALUES(10,1.79908126867327690127e+09,'web','pulled','3','');
INSERT INTO "events" VALUES(11,1.7990812689201221466e+09,'owner','sent',NULL,'to web');
CREATE TABLE facts (id TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('format','1');
INSERT INTO "facts" VALUES('home','{"path":"/srv/beacon","machine":"box","chosen":false}');
INSERT INTO "facts" VALUES('settings','{"project":"beacon","session":"beacon","workspace_mode":"worktree","seats":{"api":{"name":"api","launch":"exec sleep 600","has":[],"accounts":[],"leads":false},"web":{"name":"web","launch":"exec sleep 600","has":[],"accounts":[],"leads":false}},"without_effect":[]}');
INSERT INTO "facts" VALUES('team file','{"fault":null,"stamp":"15354794 136 1799081263595568090 1799081263595568090","digest":"914b29fa7ccd61ae22ebbc875a07a922594a648dde3e08eff9957fd9f68c7885"}');
INSERT INTO "facts" VALUES('counters','{"member":2,"rev":15,"clock":1799081264,"card":4,"position":4,"in ready":0,"event":11,"pruned at":1799081264,"in waiting":1,"in execute":2,"in unlanded":1,"mail":1}');
INSERT INTO "facts" VALUES('landing','{"stamp":"main [''2a0a42564180b06392ed22426da241b6baeed45e'', None, None, None]","unlanded":1}');
CREATE TABLE holds (id TEXT PRIMARY KEY, member INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL);
CREATE TABLE identities (id TEXT PRIMARY KEY, member INTEGER NOT NULL);
INSERT INTO "identities" VALUES('owner',0);
INSERT INTO "identities" VALUES('seat:api:1212c04ba5d79a45',1);
INSERT INTO "identities" VALUES('seat:web:7cfe6fe1a9c20529',2);
CREATE TABLE links (
  id TEXT PRIMARY KEY,
  member INTEGER NOT NULL,
  transient INTEGER NOT NULL,
  listening TEXT NOT NULL,
  wake_rank INTEGER NOT NULL,
  rings INTEGER NOT NULL,
  changes INTEGER NOT NULL,
  beat_at DOUBLE PRECISION NOT NULL
);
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
);
INSERT INTO "mail" VALUES(1,'message',0,2,NULL,NULL,1.7990812689201221466e+09,NULL,NULL,0,0,4,0.0,NULL,'Mind the cents');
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
);
INSERT INTO "members" VALUES(0,'owner','owner',1,NULL,1.7990812689201221466e+09,0.0,NULL,NULL,0,NULL,0,NULL,NULL,NULL);
INSERT INTO "members" VALUES(1,'api','api',1,'seat:api:1212c04ba5d79a45',1.79908126841268563265e+09,1.79908126925830411917e+09,1.79908126925830411917e+09,NULL,0,NULL,0,NULL,NULL,NULL);
INSERT INTO "members" VALUES(2,'web','web',1,'seat:web:7cfe6fe1a9c20529',1.79908126867327690127e+09,1.79908126928561234473e+09,1.79908126928561234473e+09,NULL,0,NULL,1,NULL,NULL,NULL);
CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  card TEXT NOT NULL,
  author TEXT,
  at DOUBLE PRECISION NOT NULL,
  text TEXT NOT NULL
);
CREATE TABLE replies (id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL);
CREATE INDEX members_idle ON members (idle) WHERE idle IS NOT NULL;
CREATE INDEX cards_by_stage ON cards (stage, place);
CREATE INDEX cards_by_pool ON cards (pool, place) WHERE pool IS NOT NULL;
CREATE INDEX cards_by_holder ON cards (holder, place) WHERE holder IS NOT NULL;
CREATE INDEX cards_leased ON cards (holder) WHERE leased = 1;
CREATE INDEX cards_watched ON cards (watched) WHERE watched = 1;
CREATE INDEX blockers_by_card ON blockers (card);
CREATE INDEX notes_by_card ON notes (card, id);
CREATE INDEX events_by_card ON events (card, id) WHERE card IS NOT NULL;
CREATE INDEX events_outcomes ON events (kind, at) WHERE kind IN ('done', 'verified', 'landed', 'rejected', 'retaken');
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
COMMIT;

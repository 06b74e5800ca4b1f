BEGIN TRANSACTION;
CREATE TABLE agenda (
	bot INTEGER NOT NULL,
	job TEXT NOT NULL,
	due_at DOUBLE NOT NULL,
	set_at DOUBLE NOT NULL,
	version BIGINT NOT NULL,
	ran_at DOUBLE,
	PRIMARY KEY (bot, job)
)
 WITHOUT ROWID

;
INSERT INTO "agenda" VALUES(1,'post',1772366400.25,1772366400.25,0,NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE bots (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	PRIMARY KEY (id),
	UNIQUE (name)
);
INSERT INTO "bots" VALUES(1,'alice');
CREATE TABLE changes (
	bot INTEGER NOT NULL,
	serial BIGINT NOT NULL,
	stamp TEXT NOT NULL,
	last_number BIGINT NOT NULL,
	removed JSON NOT NULL,
	PRIMARY KEY (bot, serial)
)
 WITHOUT ROWID

;
INSERT INTO "changes" VALUES(1,1,'dcfdd3c71c08a452',2,'[]');
CREATE TABLE counters (
	bot INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	value BIGINT NOT NULL,
	PRIMARY KEY (bot, "key")
)
 WITHOUT ROWID

;
INSERT INTO "counters" VALUES(1,'sent:post:mastodon',1);
CREATE TABLE deliveries (
	bot INTEGER NOT NULL,
	draft INTEGER NOT NULL,
	target TEXT NOT NULL,
	state TEXT NOT NULL,
	"key" TEXT NOT NULL,
	visibility TEXT NOT NULL,
	warning TEXT NOT NULL,
	created_at DOUBLE NOT NULL,
	tried_at DOUBLE,
	ref TEXT NOT NULL,
	url TEXT NOT NULL,
	problem TEXT NOT NULL,
	PRIMARY KEY (bot, draft, target)
)
 WITHOUT ROWID

;
INSERT INTO "deliveries" VALUES(1,1,'mastodon','sent','key-1','unlisted','',1772366400.25,1772366400.25,'9','','');
CREATE TABLE drafts (
	bot INTEGER NOT NULL,
	id INTEGER NOT NULL,
	kind TEXT NOT NULL,
	state TEXT NOT NULL,
	text TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	approved BOOLEAN NOT NULL,
	edited BOOLEAN NOT NULL,
	created_at DOUBLE NOT NULL,
	envelope JSON,
	thread TEXT NOT NULL,
	addressee TEXT NOT NULL,
	PRIMARY KEY (bot, id)
)
 WITHOUT ROWID

;
INSERT INTO "drafts" VALUES(1,1,'post','released','my old kettle sings at dusk','print of my old kettle sings at dusk',0,0,1772366400.25,'null','','');
INSERT INTO "drafts" VALUES(1,2,'reply','ready','the heron sings at dawn','print of the heron sings at dawn',0,0,1772366400.25,'{"target": "mastodon", "parent": {"ref": "7", "root": "5", "author": {"id": "mastodon:pat@example.social", "handle": "pat", "url": "", "is_bot": false}}, "visibility": "unlisted", "has_warning": false, "notify": null}','5','mastodon:pat@example.social');
CREATE TABLE forgotten (
	bot INTEGER NOT NULL,
	digest TEXT NOT NULL,
	source INTEGER NOT NULL,
	PRIMARY KEY (bot, digest)
)
 WITHOUT ROWID

;
INSERT INTO "forgotten" VALUES(1,'abf437bc9987066a2cb836dc',0);
CREATE TABLE mentions (
	bot INTEGER NOT NULL,
	network TEXT NOT NULL,
	ref TEXT NOT NULL,
	state TEXT NOT NULL,
	sender TEXT NOT NULL,
	thread TEXT NOT NULL,
	command TEXT NOT NULL,
	parent_ref TEXT NOT NULL,
	envelope JSON NOT NULL,
	subjects JSON NOT NULL,
	created_at DOUBLE NOT NULL,
	answered_at DOUBLE,
	PRIMARY KEY (bot, network, ref)
)
 WITHOUT ROWID

;
INSERT INTO "mentions" VALUES(1,'mastodon','7','waiting','pat','5','','','{"target": "mastodon", "parent": {"ref": "7", "root": "5", "author": {"id": "mastodon:pat@example.social", "handle": "pat", "url": "", "is_bot": false}}, "visibility": "unlisted", "has_warning": false, "notify": null}','["kettle"]',1772366400.25,NULL);
CREATE TABLE notes (
	bot INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	value JSON NOT NULL,
	PRIMARY KEY (bot, "key")
)
 WITHOUT ROWID

;
INSERT INTO "notes" VALUES(1,'banned','["turnip"]');
CREATE TABLE originals (
	bot INTEGER NOT NULL,
	number BIGINT NOT NULL,
	id TEXT NOT NULL,
	source INTEGER NOT NULL,
	text TEXT NOT NULL,
	ref TEXT NOT NULL,
	url TEXT NOT NULL,
	unlisted BOOLEAN NOT NULL,
	PRIMARY KEY (bot, number)
)
 WITHOUT ROWID

;
INSERT INTO "originals" VALUES(1,1,'one',1,'my old kettle sings at dawn','1','',0);
INSERT INTO "originals" VALUES(1,2,'two',1,'the grey heron sings at dusk, 夕方に 🐦','2','',1);
CREATE TABLE pieces (
	bot INTEGER NOT NULL,
	draft INTEGER NOT NULL,
	position INTEGER NOT NULL,
	original BIGINT NOT NULL,
	start INTEGER NOT NULL,
	"end" INTEGER NOT NULL,
	PRIMARY KEY (bot, draft, position)
)
 WITHOUT ROWID

;
INSERT INTO "pieces" VALUES(1,1,0,1,0,1);
INSERT INTO "pieces" VALUES(1,1,1,2,1,2);
CREATE TABLE sources (
	bot INTEGER NOT NULL,
	number INTEGER NOT NULL,
	id TEXT NOT NULL,
	name TEXT NOT NULL,
	posts INTEGER NOT NULL,
	erased TEXT NOT NULL,
	address JSON,
	profile_ref TEXT NOT NULL,
	cursor JSON,
	export_network TEXT NOT NULL,
	export_newest TEXT NOT NULL,
	claimed BIGINT,
	listed INTEGER,
	partial TEXT NOT NULL,
	profiled_at DOUBLE,
	swept_to BIGINT NOT NULL,
	PRIMARY KEY (bot, number)
)
 WITHOUT ROWID

;
INSERT INTO "sources" VALUES(1,1,'mastodon:alice@example.social','alice',2,'','["mastodon", "alice", "https://example.social"]','','{"newest": "2", "gaps": []}','','',NULL,NULL,'',1772366400.25,0);
CREATE INDEX deliveries_by_ref ON deliveries (bot, ref);
CREATE INDEX deliveries_by_state ON deliveries (bot, state);
CREATE INDEX drafts_by_fingerprint ON drafts (bot, fingerprint);
CREATE INDEX drafts_by_state ON drafts (bot, state);
CREATE INDEX drafts_by_thread ON drafts (bot, thread);
CREATE UNIQUE INDEX originals_by_id ON originals (bot, id);
CREATE INDEX pieces_by_original ON pieces (bot, original);
CREATE UNIQUE INDEX sources_by_id ON sources (bot, id);
COMMIT;

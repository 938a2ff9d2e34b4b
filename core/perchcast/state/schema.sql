-- Small facts about the whole state, as JSON.
CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- How the tree grew, in order. The snapshots are only a faster way to the same arrays.
CREATE TABLE leaves (
    leaf INTEGER PRIMARY KEY,  -- its node id is twice this
    sibling INTEGER NOT NULL,  -- the node it was placed beside
    word TEXT NOT NULL,        -- the word that founded it
    point BLOB NOT NULL
);

CREATE TABLE transcripts (
    id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,         -- of its code
    digest BLOB NOT NULL,              -- of its text
    stamp INTEGER NOT NULL,            -- its Kafka timestamp, in milliseconds
    arrived REAL NOT NULL,             -- retention counts from here
    time TEXT,                         -- as it was sent
    source TEXT,
    event_time REAL NOT NULL DEFAULT 0, -- in seconds since 1970
    details BLOB,                      -- a digest of all but its text; format 1 kept none
    meta BLOB,                         -- nor this
    language TEXT,
    pending INTEGER NOT NULL DEFAULT 0, -- it came before the first clustering, and waits for it
    assignment_revision INTEGER
);
CREATE INDEX transcripts_by_arrival ON transcripts (arrived);
CREATE INDEX transcripts_by_text ON transcripts (digest, time);
CREATE INDEX successor_transcripts ON transcripts (id) WHERE instr(id, '~');
CREATE INDEX pending_transcripts ON transcripts (revision) WHERE pending;

CREATE TABLE segments (
    segment INTEGER PRIMARY KEY, -- in order of arrival; never reused
    id TEXT NOT NULL REFERENCES transcripts ON DELETE CASCADE,
    time REAL NOT NULL,          -- event time, in seconds since 1970
    source TEXT,
    topic INTEGER,               -- as published
    char_start INTEGER NOT NULL,
    char_end INTEGER NOT NULL,
    start REAL,
    end REAL,
    airtime REAL NOT NULL,       -- seconds; estimated from the words where there are no times
    mean BLOB NOT NULL,          -- the direction of its words' mean vector, in int8
    leaves BLOB NOT NULL,        -- each word's leaf, as a node id in int32
    words TEXT NOT NULL,         -- its content words, joined by spaces
    text TEXT NOT NULL,
    generation INTEGER,          -- the clustering that gave it its topic; format 1 kept none
    story INTEGER,
    repeat INTEGER NOT NULL DEFAULT 0,
    category TEXT,
    language TEXT,               -- format 1 kept none
    cues BLOB,                   -- where its timed cues start, in characters and in seconds
    report INTEGER               -- the first segment of its report; null if it is no evidence for its story
);
CREATE INDEX segments_by_id ON segments (id);
CREATE INDEX segments_by_time ON segments (time, topic, source, airtime);
CREATE INDEX segments_by_topic ON segments (topic);
CREATE INDEX segments_by_story ON segments (story, segment);

-- The inverted index, over the text and over the leaves. `terms` writes node ids as decimal words.
CREATE VIRTUAL TABLE postings USING fts5 (text, code, content = '', tokenize = 'unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE frequencies USING fts5vocab (postings, col);
CREATE TRIGGER index_segment AFTER INSERT ON segments BEGIN
    INSERT INTO postings (rowid, text, code) VALUES (new.segment, new.text, terms(new.leaves));
END;
CREATE TRIGGER forget_segment AFTER DELETE ON segments BEGIN
    INSERT INTO postings (postings, rowid, text, code) VALUES ('delete', old.segment, old.text, terms(old.leaves));
END;

-- The latest record of every topic, as published.
CREATE TABLE topics (topic INTEGER PRIMARY KEY, record BLOB NOT NULL);

CREATE TABLE stories (
    story INTEGER PRIMARY KEY,
    updated REAL NOT NULL,                    -- when its latest transcript arrived
    record BLOB,                              -- as last published
    published INTEGER NOT NULL DEFAULT 0,
    merged_into INTEGER,                      -- always a story that is not merged itself
    routine TEXT,                             -- filler or weather; null for news
    muted INTEGER NOT NULL DEFAULT 0,
    name TEXT,                                -- a user's headline
    first_seen REAL NOT NULL DEFAULT 0,       -- event times
    last_seen REAL NOT NULL DEFAULT 0,
    last_original REAL NOT NULL DEFAULT 0,    -- of its latest segment that was no repeat
    last_segment INTEGER NOT NULL DEFAULT 0,
    segments INTEGER NOT NULL DEFAULT 0,
    repeats INTEGER NOT NULL DEFAULT 0,
    stale_repeats INTEGER NOT NULL DEFAULT 0, -- those that aired long after its latest original
    airtime REAL NOT NULL DEFAULT 0,
    direction BLOB                            -- of its centred mean vector, while segments can still join it
);
CREATE INDEX active_stories ON stories (last_segment) WHERE direction IS NOT NULL;
CREATE INDEX merged_stories ON stories (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX empty_stories ON stories (updated) WHERE segments = 0;

-- Groups of arrays, such as the current clustering's, as safetensors.
CREATE TABLE arrays (key TEXT PRIMARY KEY, value BLOB NOT NULL);

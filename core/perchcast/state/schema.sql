-- Small facts about the whole state, as JSON.
CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- How the tree grew, in order. The snapshots are only a faster way to the same arrays.
CREATE TABLE leaves (
    leaf INTEGER PRIMARY KEY,  -- its node id is twice this
    sibling INTEGER NOT NULL,  -- the node it was placed beside
    word TEXT NOT NULL,        -- the word that founded it; empty once no stored text has that
    point BLOB NOT NULL
);
CREATE INDEX leaves_by_word ON leaves (word);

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
    assignment_revision INTEGER,
    words BLOB,                        -- a digest of its letters and digits, which is the same in any file format
    title TEXT,
    url TEXT,                          -- http or https
    -- What `resend` and retractions need. Earlier formats kept none of it.
    generation INTEGER,                -- of its assignment
    tree_nodes INTEGER,                -- how many the tree had when its code was written
    ancestors INTEGER,                 -- how many of them each word gave to its code
    is_passage INTEGER NOT NULL DEFAULT 0, -- of live captions, so that its assignment carries its text
    former BLOB                        -- the `words`, time and source of the versions that it corrects, in MessagePack
);
CREATE INDEX transcripts_by_arrival ON transcripts (arrived);
CREATE INDEX transcripts_by_words ON transcripts (words, time);
CREATE INDEX successor_transcripts ON transcripts (id) WHERE instr(id, '~');
CREATE INDEX pending_transcripts ON transcripts (revision) WHERE pending;

CREATE TABLE segments (
    segment INTEGER PRIMARY KEY, -- in order of arrival; never reused
    id TEXT NOT NULL REFERENCES transcripts ON DELETE CASCADE,
    time REAL NOT NULL,          -- event time, in seconds since 1970
    source TEXT,
    topic INTEGER,               -- as published; null while pending, and in a language that is not served
    char_start INTEGER NOT NULL,
    char_end INTEGER NOT NULL,
    start REAL,
    end REAL,
    airtime REAL NOT NULL,       -- seconds; estimated from the words where there are no times
    generation INTEGER,          -- the clustering that gave it its topic; format 1 kept none
    story INTEGER,
    repeat INTEGER NOT NULL DEFAULT 0,
    category TEXT,
    language TEXT,
    report INTEGER,              -- the first segment of its report; null if it is no evidence for its story
    part INTEGER,                -- the story that it joined, if an editor has merged that into `story`
    unfit INTEGER NOT NULL DEFAULT 0, -- its confidence was too low for it to count for its topic's airtime
    follows INTEGER,             -- if it opens a passage of live captions, the segment that ended the one before
    corrects INTEGER             -- the number that the same passage first had, if its transcript was corrected
);
CREATE INDEX segments_by_id ON segments (id);
CREATE INDEX segments_by_time ON segments (time, story, airtime);
CREATE INDEX segments_by_previous ON segments (follows) WHERE follows IS NOT NULL;
CREATE INDEX corrected_segments ON segments (corrects) WHERE corrects IS NOT NULL;
CREATE INDEX segments_by_part ON segments (part, segment) WHERE part IS NOT NULL;
CREATE INDEX segments_by_story ON segments (story, segment, time, source, airtime, language);

-- What never changes of a segment, compressed by packing.py. It is kept apart, so that sums need not read it.
CREATE TABLE contents (
    segment INTEGER PRIMARY KEY REFERENCES segments ON DELETE CASCADE,
    word_count INTEGER NOT NULL,
    mean BLOB NOT NULL,
    body BLOB NOT NULL
);

-- The rest of what a segment's assignment said, for `resend`.
CREATE TABLE placements (
    segment INTEGER PRIMARY KEY REFERENCES segments ON DELETE CASCADE,
    label TEXT NOT NULL,
    confidence REAL NOT NULL,
    concepts BLOB NOT NULL       -- packed by packing.py
);
CREATE INDEX placements_by_label ON placements (label);

-- The watch and the characters of each mention that was published of a segment, in MessagePack, for retractions.
CREATE TABLE mentions (segment INTEGER PRIMARY KEY, places BLOB NOT NULL);

-- How likely each segment is to be on the subject of a watch by meaning. Unlikely ones have no row.
CREATE TABLE chances (
    key INTEGER PRIMARY KEY,     -- the watch's number times 2^40, plus the segment's
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    probability REAL NOT NULL,   -- 0 or 1 if it is answered
    worth REAL NOT NULL,         -- of a question about it: the seconds that an answer is expected to put right
    answered INTEGER NOT NULL
);
CREATE INDEX chances_by_segment ON chances (segment);

-- The last assignment of each transcript that was deleted. It holds no text.
CREATE TABLE deletions (id TEXT PRIMARY KEY, deleted REAL NOT NULL, event_time REAL NOT NULL, record BLOB NOT NULL);
CREATE INDEX deletions_by_time ON deletions (deleted);

-- The airings that `delete` has erased, which are refused from then on. `words` is a digest, as in `transcripts`.
CREATE TABLE erasures (key BLOB PRIMARY KEY, id TEXT NOT NULL, words BLOB NOT NULL, time TEXT, source TEXT);
CREATE INDEX erasures_by_words ON erasures (words);

-- The inverted indexes: of the folded tokens, and of the leaves, whose node ids `terms_of` writes as decimal words.
-- A row is deleted by tokenising its text again, so the index is rebuilt for another version of the tokenizer.
CREATE TABLE index_version (tokenizer TEXT NOT NULL);
CREATE VIRTUAL TABLE postings USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = ascii);
CREATE VIRTUAL TABLE frequencies USING fts5vocab (postings, row);
CREATE VIRTUAL TABLE leaf_postings USING fts5 (terms, content = '', detail = none, columnsize = 0);
CREATE TRIGGER index_segment AFTER INSERT ON contents BEGIN
    INSERT INTO postings (rowid, text) VALUES (new.segment, tokens_of(new.body));
    INSERT INTO leaf_postings (rowid, terms) VALUES (new.segment, terms_of(new.body));
END;
CREATE TRIGGER forget_segment AFTER DELETE ON contents BEGIN
    INSERT INTO postings (postings, rowid, text) VALUES ('delete', old.segment, tokens_of(old.body));
    INSERT INTO leaf_postings (leaf_postings, rowid, terms) VALUES ('delete', old.segment, terms_of(old.body));
END;

-- The latest record of every topic, as published.
CREATE TABLE topics (topic INTEGER PRIMARY KEY, record BLOB NOT NULL);

-- Storylines and stories are groups, and begin with the same columns.
CREATE TABLE storylines (
    id INTEGER PRIMARY KEY,
    merged_into INTEGER,                  -- always a group that is not merged itself
    parent INTEGER,                       -- the group that it was merged into directly
    linked INTEGER NOT NULL DEFAULT 0,    -- an editor merged it, and it goes on drawing its own reports
    pinned INTEGER NOT NULL DEFAULT 0,    -- an editor has changed it, so no automatic step may
    muted INTEGER NOT NULL DEFAULT 0,
    name TEXT,                            -- an editor's
    published INTEGER NOT NULL DEFAULT 0, -- two reports have told it, so it is listed
    sent INTEGER NOT NULL DEFAULT 0,      -- consumers have a record of it
    unsent INTEGER NOT NULL DEFAULT 0,    -- it has grown a little since
    segments INTEGER NOT NULL DEFAULT 0,
    airtime REAL NOT NULL DEFAULT 0,
    first_seen REAL NOT NULL DEFAULT 0,   -- event times
    last_seen REAL NOT NULL DEFAULT 0,
    wording BLOB                          -- its own words, as JSON
);
CREATE INDEX merged_storylines ON storylines (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX pinned_storylines ON storylines (id) WHERE pinned;
CREATE INDEX unsent_storylines ON storylines (id) WHERE unsent;

CREATE TABLE stories (
    id INTEGER PRIMARY KEY,
    merged_into INTEGER,
    parent INTEGER,
    linked INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0,
    muted INTEGER NOT NULL DEFAULT 0,
    name TEXT,
    published INTEGER NOT NULL DEFAULT 0,
    sent INTEGER NOT NULL DEFAULT 0,
    unsent INTEGER NOT NULL DEFAULT 0,
    segments INTEGER NOT NULL DEFAULT 0,
    airtime REAL NOT NULL DEFAULT 0,
    first_seen REAL NOT NULL DEFAULT 0,
    last_seen REAL NOT NULL DEFAULT 0,
    wording BLOB,
    routine TEXT,                            -- filler or weather; null for news
    storyline INTEGER,                       -- always one that is not merged itself; null for routine
    storyline_part INTEGER,                  -- the same, but before any editor's merge of storylines
    detected TEXT NOT NULL DEFAULT '',       -- the event time at which it was published, in ISO 8601
    began REAL,                              -- its first event time, once segments of it have expired
    repeats INTEGER NOT NULL DEFAULT 0,
    updated REAL NOT NULL DEFAULT 0,         -- when its latest transcript arrived
    last_segment INTEGER NOT NULL DEFAULT 0,
    direction BLOB                           -- of its centred mean vector, while segments can still join it
);
CREATE INDEX merged_stories ON stories (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX pinned_stories ON stories (id) WHERE pinned;
CREATE INDEX unsent_stories ON stories (id) WHERE unsent;
CREATE INDEX active_stories ON stories (last_segment) WHERE direction IS NOT NULL;
CREATE INDEX listed_stories ON stories (airtime DESC)
    WHERE published AND routine IS NULL AND NOT muted AND merged_into IS NULL;
-- A storyline may have tens of thousands of stories, so its sums come from this index alone.
CREATE INDEX stories_by_storyline
    ON stories (storyline, id, segments, airtime, first_seen, last_seen, published, muted)
    WHERE storyline IS NOT NULL;

-- What editors have done, and how to take it back.
CREATE TABLE edits (
    edit INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    message TEXT NOT NULL,
    targets TEXT NOT NULL,               -- a JSON list such as ["story 4", "watch ferry"]
    reversal BLOB,                       -- JSON; null if it is final
    undone INTEGER NOT NULL DEFAULT 0
);

-- The people, places and organisations of each segment that has any, as a JSON list.
CREATE TABLE names (segment INTEGER PRIMARY KEY REFERENCES segments ON DELETE CASCADE, found BLOB NOT NULL);

CREATE TABLE alerts (
    alert INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,      -- the watch's name, the name, or the storyline's id
    time REAL NOT NULL,     -- event time
    count INTEGER NOT NULL, -- its segments on that day so far
    usual REAL NOT NULL
);

-- Groups of arrays, such as the current clustering's, as safetensors.
CREATE TABLE arrays (key TEXT PRIMARY KEY, value BLOB NOT NULL);

-- Running totals of the segments for each day. Only the triggers below write them, so they are not journalled.
-- A key cannot be null, so -1 stands for that. The keys have no type, so that -1 never equals a text.
CREATE TABLE totals_zone (zone TEXT NOT NULL); -- whose days they are; UTC if there is no row
CREATE TABLE totals (
    day INTEGER, topic, source, category, language, routine, unfit,
    milliseconds REAL NOT NULL,   -- whole ones, so that adding and taking away leaves no rounding error
    segments INTEGER NOT NULL,
    transcripts INTEGER NOT NULL, -- counted at their first segments
    PRIMARY KEY (day, topic, source, category, language, routine, unfit)
) WITHOUT ROWID;
CREATE INDEX empty_totals ON totals (day) WHERE segments = 0;
CREATE VIEW daily_airtime AS SELECT
    day AS time, nullif(topic, -1) AS topic, nullif(source, -1) AS source, nullif(category, -1) AS category,
    nullif(language, -1) AS language, nullif(routine, -1) AS routine, unfit,
    milliseconds, segments, transcripts
FROM totals;

-- A row inserted here adds a stored segment to the totals, or with a `sign` of -1 takes it away.
CREATE VIEW counting AS SELECT NULL AS segment, NULL AS routine, NULL AS sign WHERE FALSE;
CREATE TRIGGER count_segment INSTEAD OF INSERT ON counting BEGIN
    INSERT INTO totals SELECT
        day_start(time),
        coalesce(topic, -1), coalesce(source, -1), coalesce(category, -1), coalesce(language, -1),
        coalesce(new.routine, -1), unfit, new.sign * round(1000 * airtime), new.sign, new.sign * (char_start = 0)
    FROM segments WHERE segment = new.segment
    ON CONFLICT (day, topic, source, category, language, routine, unfit) DO UPDATE SET
        milliseconds = milliseconds + excluded.milliseconds,
        segments = segments + excluded.segments,
        transcripts = transcripts + excluded.transcripts;
    DELETE FROM totals WHERE segments = 0;
END;
CREATE TRIGGER segment_added AFTER INSERT ON segments BEGIN
    INSERT INTO counting VALUES (new.segment, (SELECT routine FROM stories WHERE id = new.story), 1);
END;
CREATE TRIGGER segment_removed BEFORE DELETE ON segments BEGIN
    INSERT INTO counting VALUES (old.segment, (SELECT routine FROM stories WHERE id = old.story), -1);
END;
CREATE TRIGGER segment_changing BEFORE UPDATE OF topic, unfit, category, language, airtime, story ON segments BEGIN
    INSERT INTO counting VALUES (old.segment, (SELECT routine FROM stories WHERE id = old.story), -1);
END;
CREATE TRIGGER segment_changed AFTER UPDATE OF topic, unfit, category, language, airtime, story ON segments BEGIN
    INSERT INTO counting VALUES (new.segment, (SELECT routine FROM stories WHERE id = new.story), 1);
END;
-- A story is deleted only once it has no segments, but it can be added after its first.
CREATE TRIGGER story_added AFTER INSERT ON stories WHEN new.routine IS NOT NULL BEGIN
    INSERT INTO counting SELECT segment, NULL, -1 FROM segments WHERE story = new.id;
    INSERT INTO counting SELECT segment, new.routine, 1 FROM segments WHERE story = new.id;
END;
CREATE TRIGGER story_changed AFTER UPDATE ON stories WHEN new.routine IS NOT old.routine BEGIN
    INSERT INTO counting SELECT segment, old.routine, -1 FROM segments WHERE story = new.id;
    INSERT INTO counting SELECT segment, new.routine, 1 FROM segments WHERE story = new.id;
END;

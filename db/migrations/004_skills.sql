-- What a skill remembers. Its sensor and its commands share it; values are JSON text.
CREATE TABLE skill_memory (
    skill TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (skill, key)
);

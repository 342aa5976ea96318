"""The part of migration 2 that tells projects apart. On a server these tables stay empty."""

TABLES = """
    -- One row for each root folder. `conversations.project` follows `name`, a few rows at a time.
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,  -- a digest of the whole path
        name TEXT NOT NULL,
        path TEXT NOT NULL,   -- only its end, once the project has nothing but totals
        folded_path TEXT NOT NULL,
        is_certain INTEGER NOT NULL,
        is_repository INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX uncertain_projects ON projects (folded_path) WHERE NOT is_certain;

    -- Each name that a project could go by. It takes the first that no other project has here.
    CREATE TABLE project_endings (
        folded TEXT, project TEXT,
        exact TEXT,  -- null where case does not matter
        PRIMARY KEY (folded, project)
    ) WITHOUT ROWID;

    CREATE TABLE project_members (
        conversation TEXT PRIMARY KEY,
        project TEXT  -- null if its folder does not tell its root
    ) WITHOUT ROWID;
    CREATE INDEX members_by_project ON project_members (project);
    CREATE TRIGGER member_deleted AFTER DELETE ON conversations BEGIN
        DELETE FROM project_members WHERE conversation = old.key;
    END;
"""

ALTER TABLE cards RENAME COLUMN place TO sort_key;

UPDATE facts SET value = '2' WHERE id = 'format';

-- name: rewind_members
UPDATE members SET
  called_at = CASE WHEN called_at > :now THEN :now ELSE called_at END,
  seen_at = CASE WHEN seen_at > :now THEN :now ELSE seen_at END,
  gone_at = CASE WHEN gone_at > :now THEN :now ELSE gone_at END,
  paused_until = paused_until - :behind;

-- name: rewind_links
UPDATE links SET beat_at = :now WHERE beat_at > :now;

-- name: rewind_wakes
UPDATE mail SET wake_at = wake_at - :behind WHERE wake_at > :now;

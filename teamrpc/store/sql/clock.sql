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

-- name: skip_members
UPDATE members SET
  called_at = CASE WHEN called_at + :stopped > :now THEN :now ELSE called_at + :stopped END,
  seen_at = CASE WHEN seen_at + :stopped > :now THEN :now ELSE seen_at + :stopped END,
  gone_at = CASE WHEN gone_at + :stopped > :now THEN :now ELSE gone_at + :stopped END,
  paused_until = CASE WHEN paused_until > :now - :stopped AND paused_until < :now THEN :now ELSE paused_until END
WHERE called_at > :since OR seen_at > :since OR paused_until > :since;

-- name: skip_links
UPDATE links SET beat_at = CASE WHEN beat_at + :stopped > :now THEN :now ELSE beat_at + :stopped END
WHERE beat_at > :since;

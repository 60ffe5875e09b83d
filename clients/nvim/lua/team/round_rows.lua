-- The round as rows. A row has `parts` to draw, and says what it is about: `card` and its `rev`, `member`, `mail`.
-- `remedy` is what <CR> carries out, and `text` what `K` shows for a row with no card or mail.
local remedies = require("team.remedies")
local wording = require("team.wording")

local BANDS = {
  { "signature", "YOUR SIGNATURE", "TeamSignature" },
  { "unclaimed", "UNCLAIMED", "TeamWarn" },
  { "stalled", "STALLED", "TeamBad" },
}
local STATES = {
  live = { "●", "TeamGood" },
  quiet = { "◐", "TeamWarn" },
  gone = { "○", "TeamBad" },
  absent = { "·", "TeamDim" },
}
local MOST_RECENT = 8
-- Of a question or an output, so that the row's action stays in sight. `K` shows it all.
local LONGEST_TEXT = 60

local function heading(rows, title, count)
  table.insert(rows, { parts = {} })
  table.insert(rows, { parts = { { title, "TeamHeading" }, { count and "  " .. count or "", "TeamDim" } } })
end

local function more(rows, count)
  if count > 0 then
    table.insert(rows, { parts = { { ("    and %d more"):format(count), "TeamDim" } } })
  end
end

local function agents(rows, round)
  heading(rows, "AGENTS", round.counts.agents)
  for _, agent in ipairs(round.agents) do
    local mark, colour = unpack(STATES[agent.state])
    local facts = vim.tbl_map(function(card)
      return "#" .. card.id
    end, agent.cards)
    for _, fact in ipairs({
      agent.lead and "lead",
      agent.you and "you",
      agent.paused_until ~= nil and "paused",
      agent.listening == "off" and agent.state == "live" and "not listening",
      agent.unread > 0 and agent.unread .. " unread",
    }) do
      facts[#facts + 1] = fact or nil
    end
    local state = agent.state == "absent" and "not on the bus" or agent.state
    table.insert(rows, {
      key = "agent " .. agent.name,
      member = agent.name,
      remedy = { method = "send" },
      parts = {
        { "  " .. mark, colour },
        { " " .. agent.name },
        { "  " .. state, colour },
        { "  " .. table.concat(facts, " · "), "TeamDim" },
      },
    })
  end
end

local function need_row(need, colour, moves, methods)
  local remedy = remedies.usual(methods, need.remedies, moves)
  local step = remedy and (remedy.method or remedy.command) or need.remedies[1].text
  local subject = need.card and ("#%s  %s  "):format(need.card, need.title)
    or need.text and (need.title or need.member .. " asks") .. "  "
  local said = need.text and vim.fn.strcharpart(vim.trim(need.text), 0, LONGEST_TEXT) or need.reason
  local cut = need.text and #said < #vim.trim(need.text) and "…" or ""
  return {
    -- Cards and questions are numbered apart, and one member or base can have several rows.
    key = ("need %s %s"):format(need.cause, need.card or need.mail or need.title or need.reason),
    card = need.card,
    rev = need.rev,
    member = need.member,
    mail = need.mail,
    text = need.text and need.title and need.title .. "\n" .. need.text or need.reason,
    remedy = remedy,
    parts = {
      { "    " .. (subject or "") },
      { said .. cut, colour },
      { step and "  → " .. step or "", "TeamDim" },
    },
  }
end

local function warnings(rows, round, methods)
  for _, warning in ipairs(remedies.warnings(methods, round)) do
    table.insert(rows, { text = warning, parts = { { "! " .. warning, "TeamWarn" } } })
  end
end

local function needs_you(rows, round, methods)
  heading(rows, "NEEDS YOU", round.counts.needs_you > 0 and round.counts.needs_you or "nothing")
  for _, band in ipairs(BANDS) do
    local name, title, colour = unpack(band)
    local needs = vim.tbl_filter(function(need)
      return need.band == name
    end, round.needs_you)
    if #needs > 0 then
      table.insert(rows, { parts = { { "  " .. title, colour } } })
    end
    for _, need in ipairs(needs) do
      table.insert(rows, need_row(need, colour, round.moves[need.card or ""], methods))
    end
    more(rows, round.counts[name] - #needs)
  end
end

local function lanes(rows, round)
  for _, lane in ipairs({ "blocked", "execute", "plan" }) do
    if round.counts[lane] > 0 then
      heading(rows, lane:upper(), round.counts[lane])
    end
    for _, card in ipairs(round.lanes[lane]) do
      local parts = { { ("  #%s  %s"):format(card.id, card.title) }, { "  " .. (card.holder or "nobody"), "TeamDim" } }
      table.insert(
        rows,
        { key = "card " .. card.id, card = card.id, rev = card.rev, member = card.holder, parts = parts }
      )
    end
    more(rows, round.counts[lane] - #round.lanes[lane])
  end
end

local function unlanded(rows, round)
  if round.queue.total > 0 then
    heading(rows, "DONE, NOT LANDED", round.queue.total)
  end
  for _, done in ipairs(round.queue.cards) do
    local parts = { { ("  #%s  %s"):format(done.card, done.title) }, { "  " .. (done.author or ""), "TeamDim" } }
    table.insert(rows, { key = "done " .. done.card, card = done.card, member = done.author, parts = parts })
  end
  more(rows, round.queue.total - #round.queue.cards)
end

local function waiting(rows, round)
  if #round.waiting > 0 then
    heading(rows, "WAITING", round.counts.waiting)
  end
  for _, mail in ipairs(round.waiting) do
    table.insert(rows, {
      key = "mail " .. mail.id,
      mail = mail.id,
      card = mail.card,
      member = mail.from,
      parts = { { ("  to %s  "):format(mail.to), "TeamDim" }, { wording.mail(mail) } },
    })
  end
end

local function recent(rows, round)
  if #round.recent > 0 then
    heading(rows, "RECENT")
  end
  for _, event in ipairs(vim.list_slice(round.recent, 1, MOST_RECENT)) do
    local parts = { { "  " .. wording.event(event), "TeamDim" } }
    table.insert(rows, { key = "event " .. event.id, card = event.card, parts = parts })
  end
end

return function(round, methods)
  local counts = vim.tbl_extend("force", round.counts, {
    done = round.counts.unlanded,
    landed = round.counts.done - round.counts.unlanded,
  })
  local totals = {}
  for _, lane in ipairs({ "backlog", "plan", "execute", "blocked", "review", "done", "landed" }) do
    totals[#totals + 1] = counts[lane] > 0 and counts[lane] .. " " .. lane or nil
  end
  local summary = #totals > 0 and table.concat(totals, " · ") or "no cards yet"
  local rows = { { parts = { { "team " .. round.project, "TeamHeading" }, { "   " .. summary, "TeamDim" } } } }
  for _, section in ipairs({ warnings, agents, needs_you, lanes, unlanded, waiting, recent }) do
    section(rows, round, methods)
  end
  return rows
end

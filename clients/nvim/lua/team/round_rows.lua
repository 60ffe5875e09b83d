-- The round as rows. A row has `parts` to draw, and says what it is about: `card`, `member`, `mail`.
-- `action` is the method that <CR> calls, with `params`.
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
      action = "send",
      parts = {
        { "  " .. mark, colour },
        { " " .. agent.name },
        { "  " .. state, colour },
        { "  " .. table.concat(facts, " · "), "TeamDim" },
      },
    })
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
      local usual = need.remedies[1]
      local action = remedies.is_runnable(methods, usual) and usual.method or nil
      table.insert(rows, {
        key = "need " .. (need.card or need.mail or need.member),
        card = need.card,
        member = need.member,
        mail = need.mail,
        action = action,
        params = usual.params,
        parts = {
          { need.card and ("    #%s  %s  "):format(need.card, need.title) or "    " },
          { need.reason, colour },
          { "  → " .. (action or remedies.spell(methods, { usual })), "TeamDim" },
        },
      })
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
      table.insert(rows, { key = "card " .. card.id, card = card.id, member = card.holder, parts = parts })
    end
    more(rows, round.counts[lane] - #round.lanes[lane])
  end
end

local function waiting(rows, round)
  if #round.waiting > 0 then
    heading(rows, "WAITING", round.counts.waiting)
  end
  for _, mail in ipairs(round.waiting) do
    table.insert(rows, {
      key = "mail " .. mail.id,
      mail = mail.id,
      whole_mail = mail,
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

local function all_lanes(methods)
  return vim.iter(methods.list.params):find(function(param)
    return param.name == "lane"
  end).schema.enum
end

return function(round, methods)
  local totals = {}
  for _, lane in ipairs(all_lanes(methods)) do
    totals[#totals + 1] = round.counts[lane] > 0 and round.counts[lane] .. " " .. lane or nil
  end
  local summary = #totals > 0 and table.concat(totals, " · ") or "no cards yet"
  local rows = { { parts = { { "team " .. round.project, "TeamHeading" }, { "   " .. summary, "TeamDim" } } } }
  for _, section in ipairs({ agents, needs_you, lanes, waiting, recent }) do
    section(rows, round, methods)
  end
  return rows
end

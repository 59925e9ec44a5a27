// The browser's half of the plugin: a session's reminders, in its header.
window.__ModuleLoader__.load({
  id: "belay-dsh",
  factory(require) {
    const { createElement: h, useEffect, useState } = require("react");
    const POLL_MS = 2000;
    const MENU = {
      position: "absolute",
      right: 0,
      zIndex: 100,
      width: 340,
      maxHeight: 400,
      overflow: "auto",
      margin: "6px 0 0",
      padding: "4px 12px",
      listStyle: "none",
      color: "CanvasText",
      background: "Canvas",
      border: "1px solid GrayText",
      borderRadius: 8,
    };

    function row({ id, state, dueMs, note, reason }) {
      return h(
        "li",
        { key: id, title: id, style: { padding: "6px 0", overflowWrap: "anywhere" } },
        h("div", { style: { opacity: 0.6 } }, `${new Date(dueMs).toLocaleString()} · ${state}${reason ? `: ${reason}` : ""}`),
        note,
      );
    }

    function apply(ctx) {
      function Reminders({ sessionId }) {
        const [reminders, setReminders] = useState([]);
        useEffect(() => {
          const leaving = new AbortController();
          const load = () =>
            ctx.connection.rpc
              .call("/belay", "reminders", { sessionId }, leaving.signal)
              .then(({ value = [] }) => setReminders(value), () => setReminders([]));
          const timer = setInterval(load, POLL_MS);
          load();
          return () => {
            clearInterval(timer);
            leaving.abort();
          };
        }, [sessionId]);
        if (reminders.length === 0) return null;
        return h(
          "details",
          { style: { position: "relative", fontSize: 12 } },
          h("summary", { style: { cursor: "pointer" } }, `${reminders.length} reminder${reminders.length === 1 ? "" : "s"}`),
          h("ul", { style: MENU }, reminders.map(row)),
        );
      }
      const slot = "conversation.session.header.actions";
      ctx.slots.inject(slot, () => ctx.slots.register({ name: slot, id: "belay-reminders", order: 30 }, Reminders));
    }

    return { inject: ["slots", "connection"], apply };
  },
});

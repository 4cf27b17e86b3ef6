// Each viewpoint gets a Pannellum viewer of its own, which fades in over the last one.
(() => {
  const FIELD_OF_VIEW = 100, PITCH = -8, TURN_MS = 700, FADE_MS = 450, CAMERA_M = 1.4;
  const degrees = (radians) => (radians * 180) / Math.PI;
  const wrap = (angle) => angle - 360 * Math.round(angle / 360);
  let shown = null; // { place, layer, viewer, spots }
  let lastNumber = null;
  let backdrop = null;

  function add(parent, tag, className, text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
  }

  // A horizon and a grid, so that turning can be felt where there is no photograph.
  function drawBackdrop() {
    const canvas = Object.assign(document.createElement("canvas"), { width: 2048, height: 1024 });
    const pen = canvas.getContext("2d");
    for (const [colour, top] of [["#1e293b", 0], ["#0f172a", 512]]) {
      pen.fillStyle = colour;
      pen.fillRect(0, top, 2048, 512);
    }
    pen.fillStyle = "#334155";
    for (let x = 128; x < 2048; x += 256) pen.fillRect(x, 0, 1, 1024);
    return canvas.toDataURL();
  }

  function captionSpot(slot) {
    const fill = (spot) => {
      for (const level of ["top", "middle", "down"]) add(spot, "p", level, slot[level]);
    };
    return { yaw: wrap(degrees(slot.heading)), pitch: 3, cssClass: "caption", createTooltipFunc: fill };
  }

  // A marker lies on the floor beneath its viewpoint, but never so low that it is out of sight.
  function markerSpot(marker, walking, trigger) {
    const rise = marker.distance * Math.sin(marker.elevation) - CAMERA_M;
    const pitch = Math.max(degrees(Math.atan2(rise, marker.distance * Math.cos(marker.elevation))), -27);
    const fill = (spot) => {
      const chance = marker.probability === null ? "" : `${Math.round(100 * marker.probability)}%`;
      const button = add(spot, "button", marker.chosen ? "chosen" : "", chance);
      Object.assign(button, { disabled: walking, ariaLabel: `Go to ${marker.viewpoint}` });
      button.onclick = () => trigger("select", { viewpoint: marker.viewpoint });
    };
    return { yaw: wrap(degrees(marker.heading)), pitch, cssClass: "marker", createTooltipFunc: fill };
  }

  async function enter(stage, cue) {
    const last = shown, layer = add(stage, "div", "layer");
    const viewer = pannellum.viewer(layer, {
      panorama: cue.panorama ?? (backdrop ??= drawBackdrop()),
      yaw: wrap(degrees(cue.heading)),
      pitch: PITCH,
      hfov: FIELD_OF_VIEW,
      hotSpots: cue.panorama ? [] : cue.captions.map(captionSpot),
      autoLoad: true,
      showControls: false,
      mouseZoom: false,
      escapeHTML: true,
    });
    await new Promise((settle) => viewer.on("load", settle).on("error", settle));
    shown = { place: cue.place, layer, viewer, spots: [] };
    layer.classList.add("in");
    last?.layer.classList.add("out");
    setTimeout(() => (last?.viewer.destroy(), last?.layer.remove()), FADE_MS);
  }

  async function show(element, cue, trigger) {
    const stage = element.querySelector(".stage");
    if (cue.walking && cue.number !== lastNumber) scrollTo({ top: 0 }); // a run may be started from far down the page
    lastNumber = cue.number;
    if (shown?.place !== cue.place || !shown.layer.isConnected) await enter(stage, cue);
    const { viewer } = shown, yaw = viewer.getYaw();
    if (viewer.isLoaded()) {
      viewer.lookAt(PITCH, yaw + wrap(degrees(cue.heading) - yaw), FIELD_OF_VIEW, TURN_MS);
      shown.spots.forEach((id) => viewer.removeHotSpot(id));
      shown.spots = cue.markers.map((marker) => {
        viewer.addHotSpot({ id: marker.viewpoint, ...markerSpot(marker, cue.walking, trigger) });
        return marker.viewpoint;
      });
    }
    Object.assign(stage.dataset, { place: cue.place, label: cue.label, note: cue.note });
  }

  window.evolvenav = {
    attach(element, props, watch, trigger) {
      let queue = Promise.resolve();
      const update = () => {
        queue = queue.then(() => props.value && show(element, props.value, trigger)).catch(console.error);
      };
      watch("value", update);
      update();
    },
    // Where the visitor is looking, in radians: a typed instruction starts out that way.
    heading: () => (shown ? (shown.viewer.getYaw() * Math.PI) / 180 : 0),
  };
})();

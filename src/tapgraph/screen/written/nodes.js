// The visible nodes of a safe page, parents first, as `Node` in elements.py reads them.
(() => {
  const html = document.documentElement, scale = html.getBoundingClientRect().width / html.offsetWidth;
  const edges = box => [box.left, box.top, box.right, box.bottom].map(Math.round);
  const paint = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const hex = colour => {
    paint.clearRect(0, 0, 1, 1);
    paint.fillStyle = '#0000';
    paint.fillStyle = colour;
    paint.fillRect(0, 0, 1, 1);
    const parts = [...paint.getImageData(0, 0, 1, 1).data];
    return parts[3] ? '#' + parts.slice(0, parts[3] == 255 ? 3 : 4).map(n => n.toString(16).padStart(2, '0')).join('') : '';
  };
  const ground = style => hex(style.backgroundColor) || hex(style.backgroundImage.match(/rgba?\([^)]*\)/)?.[0] ?? '#0000');
  const LEAVES = 'svg, img, input, textarea, select, progress';
  const isRun = node => getComputedStyle(node).display == 'inline'
    && !node.matches(`${LEAVES}, a, [data-picture], [data-tap]`) && [...node.children].every(isRun);
  const boxOf = (first, last) => {
    const range = new Range();
    range.setStartBefore(first);
    range.setEndAfter(last);
    return edges(range.getBoundingClientRect());
  };
  const found = [];
  const visit = (node, parent) => {
    const style = getComputedStyle(node), id = node.getAttribute('data-id');
    if (style.display == 'none' || style.visibility != 'visible' || style.opacity == '0') return;
    const isLeaf = node.matches(LEAVES), words = [...node.childNodes].filter(part => part.nodeType == 3 && part.data.trim());
    const isOneText = !isLeaf && words.length && [...node.children].every(isRun);
    const box = node.getBoundingClientRect(), radius = parseFloat(style.borderTopLeftRadius) || 0;
    const border = Math.min(...['Top', 'Right', 'Bottom', 'Left'].map(side => parseFloat(style[`border${side}Width`])));
    if (id !== null) found.push({
      id: +id, parent, tag: node.localName, box: edges(box),
      attributes: Object.fromEntries([...node.attributes].map(({name, value}) => [name, name == 'style' ? '' : value])),
      texts: isLeaf ? [] : isOneText ? [[node.innerText ?? '', boxOf(node.firstChild, node.lastChild)]]
        : words.map(word => [word.data, boxOf(word, word)]),
      value: node.matches('select') ? node.selectedOptions[0]?.text ?? '' : node.matches('input, textarea') ? node.value : '',
      pointer: style.cursor == 'pointer' && getComputedStyle(node.parentElement).cursor != 'pointer',
      scrolls: !isLeaf && /auto|scroll/.test(style.overflowX + style.overflowY),
      look: {
        background: ground(style) || (node == document.body ? ground(getComputedStyle(html)) || '#ffffff' : ''),
        colour: hex(style.color), font_size: parseFloat(style.fontSize) * scale, weight: Math.round(style.fontWeight),
        italic: style.fontStyle != 'normal', padding: (parseFloat(style.paddingLeft) || 0) * scale,
        radius: Math.min(style.borderTopLeftRadius.endsWith('%') ? radius * box.width / 100 : radius * scale, box.height / 2),
        border_width: border * scale, border_colour: border ? hex(style.borderTopColor) : '',
      },
    });
    if (!isLeaf && !isOneText) for (const child of node.children) visit(child, id === null ? parent : +id);
  };
  visit(document.body, -1);
  return JSON.stringify(found);
})()

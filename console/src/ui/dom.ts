// Builds and updates the page. A string only ever becomes a text node or an attribute's value.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

function nodesOf(children: Child[]): Node[] {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodesOf(child);
    if (!child) return [];
    return typeof child === "string" ? new Text(child) : child;
  });
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  element.append(...nodesOf(children));
  return element;
}

/** What a user wrote. Isolated, so that right-to-left text cannot reorder its neighbours. */
export function userText(text: string | undefined): Child {
  return text && el("bdi", {}, text);
}

export function joined(parts: Child[], separator = " · "): Child[] {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part]);
}

function keyed(nodes: Node[]): Map<string, Node> {
  const keyOf = (node: Node) => (node instanceof HTMLElement ? node.dataset.key : undefined);
  return new Map(nodes.map((node, index) => [`${node.nodeName} ${keyOf(node) ?? `#${index}`}`, node]));
}

function copyAttributes(shown: Element, wanted: Element) {
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether a <details> is open is the operator's choice.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * Gives the parent these children by changing only what differs, so that focus, selection and a click in
 * progress survive a refresh. Children are matched by `data-key`, or else by position. One that is matched
 * keeps its old listeners, so put buttons outside what this updates.
 */
export function show(parent: Element, ...children: Child[]) {
  const shown = keyed([...parent.childNodes]);
  const wanted = keyed(nodesOf(children));
  for (const [key, node] of shown) {
    if (!wanted.has(key)) parent.removeChild(node);
  }
  let next: Node | null = parent.firstChild;
  for (const [key, fresh] of wanted) {
    const node = shown.get(key) ?? fresh;
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);

    if (node.isEqualNode(fresh)) continue;
    if (node instanceof Element && fresh instanceof Element) {
      copyAttributes(node, fresh);
      show(node, ...fresh.childNodes);
    } else {
      node.nodeValue = fresh.nodeValue;
    }
  }
}

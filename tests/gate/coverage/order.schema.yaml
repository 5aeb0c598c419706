# A schema that uses most of what the case generator must reach. Its only fixture is nearly empty.
type: object
required: [kind]
additionalProperties: false
properties:
  kind: {enum: [sale, refund, gift]}
  id: {type: string, pattern: "^ORD-\\d{4}-[A-Z]{2,3}$"}
  slug: {type: string, pattern: "^[a-z]+(-[a-z]+)*$", minLength: 3, maxLength: 20}
  secret: {type: string, pattern: "^(?=.*\\d)(?=.*[A-Z]).{8,}$"}
  email: {type: string, format: email, maxLength: 40}
  at: {type: string, format: date-time}
  share: {type: number, exclusiveMinimum: 0, maximum: 1}
  packs: {type: integer, multipleOf: 6, minimum: 6, maximum: 60}
  tags: {type: array, uniqueItems: true, minItems: 2, maxItems: 4, items: {type: string, minLength: 2}}
  point: {type: array, prefixItems: [{type: number}, {const: north}], minItems: 2, items: false}
  lines: {type: array, minItems: 1, maxItems: 3, uniqueItems: true, items: {$ref: "#/$defs/line"}}
  roles: {type: array, items: {enum: [owner, guest, staff]}, contains: {const: owner}, maxContains: 1}
  labels:
    type: object
    minProperties: 1
    maxProperties: 2
    propertyNames: {pattern: "^[a-z]+$", maxLength: 8}
    additionalProperties: {type: string, maxLength: 5}
  env: {type: object, patternProperties: {"^X_[A-Z]+$": {type: boolean}}, additionalProperties: false}
  payment:
    oneOf:
      - {type: object, required: [by, last], properties: {by: {const: card}, last: {type: string, pattern: "^\\d{4}$"}}}
      - {type: object, required: [by, iban], properties: {by: {const: bank}, iban: {type: string, minLength: 15}}}
  note: {anyOf: [{type: "null"}, {type: string, maxLength: 10}]}
  name: {type: string, not: {enum: [admin, root]}}
  reason: {type: string}
  original: {$ref: "#/$defs/money"}
  parent: {$ref: "#"}
  legacy: false
  card: {type: string}
  billing: {type: string}
  extras:
    type: object
    allOf: [{properties: {a: {type: integer}}}]
    unevaluatedProperties: false
dependentRequired: {card: [billing]}
dependentSchemas: {secret: {required: [email]}}
allOf:
  - if: {required: [kind], properties: {kind: {const: refund}}}
    then: {required: [reason, original], properties: {reason: {minLength: 5}}}
    else: {not: {required: [original]}}
  - if: {required: [packs], properties: {packs: {minimum: 30}}}
    then: {required: [payment]}
$defs:
  money:
    type: object
    required: [amount, currency]
    additionalProperties: false
    properties: {amount: {type: number, minimum: 0}, currency: {enum: [EUR, USD]}}
  line:
    type: object
    required: [sku, count]
    properties:
      sku: {type: string, pattern: "^[0-9a-f]{8}$"}
      count: {type: integer, minimum: 1}
      price: {$ref: "#/$defs/money"}
      free: {type: boolean}
    if: {required: [free], properties: {free: {const: false}}}
    then: {required: [price]}

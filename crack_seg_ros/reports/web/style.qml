{% macro symbol(name, colour) %}
{% if layer in ("cracks", "route") %}
<symbol type="line" name="{{ name }}"><layer class="SimpleLine">
<prop k="line_color" v="{{ colour }}"/><prop k="line_width" v="{{ 0.6 if field else 0.3 }}"/>
<prop k="line_style" v="{{ 'solid' if field else 'dash' }}"/>
</layer></symbol>
{% else %}
<symbol type="fill" name="{{ name }}"><layer class="SimpleFill">
{% set is_hatched = layer == "seen" and colour == colours[""] %}
<prop k="color" v="#{{ 'ff' if is_hatched else '30' }}{{ colour[1:] }}"/><prop k="outline_color" v="{{ colour }}"/>
<prop k="style" v="{{ 'b_diagonal' if is_hatched else 'solid' }}"/>
<prop k="outline_width" v="{{ 0.8 if layer == 'sections' else 0.1 }}"/>
</layer></symbol>
{% endif %}
{% endmacro %}
<qgis version="3.22" styleCategories="Symbology">
{% if field %}
<renderer-v2 type="categorizedSymbol" attr="{{ field }}">
<categories>
{% for value in colours %}
<category value="{{ value }}" symbol="{{ loop.index0 }}" render="true" label="{{ value or ('not rated' if layer == 'sections' else 'not judged') }}"/>
{% endfor %}
</categories>
{% else %}
<renderer-v2 type="singleSymbol">
{% endif %}
<symbols>
{% for colour in colours.values() %}{{ symbol(loop.index0, colour) }}{% endfor %}
</symbols>
</renderer-v2>
</qgis>
